package harness_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gathuni/gathuni/base62"
	"github.com/gathuni/gathuni/bench/harness"
)

type codec struct{ bug }

func (c codec) Append(dst []byte, n uint64) []byte {
	code := base62.Append(nil, n)
	switch c.bug {
	case "zero is empty":
		code = []byte(strings.TrimLeft(string(code), "0"))
	case "not reversed":
		slices.Reverse(code)
	case "upper case first":
		code = []byte(strings.ToUpper(string(code)))
	case "through a float":
		code = base62.Append(nil, uint64(float64(n)))
	case "wrong from a million":
		code = base62.Append(nil, min(n, 999_999))
	case "drops dst":
		return code
	}
	return append(dst, code...)
}

func (c codec) Decode(code string) (n uint64, _ error) {
	refused := errors.New("refused")
	if code == "" && c.bug != "reads nothing as zero" || len(code) > 11 && c.bug == "refuses long codes" {
		return 0, refused
	}
	for _, b := range []byte(code) {
		digit := strings.IndexByte(base62.Alphabet, b)
		if b == '_' && c.bug == "takes an underscore" {
			continue
		}
		next := n*62 + uint64(digit)
		overflows := n > (math.MaxUint64-uint64(digit))/62
		switch c.bug {
		case "overflows":
			overflows = false
		case "asks after multiplying":
			overflows = next < n
		}
		if digit < 0 || overflows {
			return 0, refused
		}
		n = next
	}
	return n, nil
}

func TestBase62(t *testing.T) {
	expectAll(t, func(b bug) harness.Impl { return harness.ForBase62("mine", codec{b}, nil) }, map[bug]report{
		"zero is empty":          {"Append(nil, 0)", `got "", want "0"`},
		"not reversed":           {"Append(nil, 62)", `got "01", want "10"`},
		"upper case first":       {"Append(nil, 10)", `got "A", want "a"`},
		"through a float":        {"Append(nil, 9007199254740993)", "want"},
		"wrong from a million":   {"Append(nil, 1000000)", `want "4c92"`},
		"drops dst":              {`Append([]byte("="), 0)`, `got "0", want "=0"`},
		"reads nothing as zero":  {`Decode("")`, "want an error"},
		"refuses long codes":     {`Decode("000000000000")`, `got the error "refused", want 0`},
		"takes an underscore":    {`Decode("_")`, "want an error"},
		"overflows":              {`Decode("lYGhA16ahyg")`, "want an error"},
		"asks after multiplying": {"", "want an error"},
	})
	assert.NoError(t, harness.Check(harness.ForBase62("mine", codec{"overflows"}, &harness.Base62Options{ValidCodesOnly: true})))
}
