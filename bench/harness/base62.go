package harness

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/gathuni/gathuni/base62"
)

// Base62 writes numbers with the digits 0-9, a-z and A-Z, in that order of value and the
// most significant first: 61 is "Z" and 1,000,000 is "4c92". It is safe for concurrent use.
type Base62 interface {
	// Append appends the shortest code for n to dst, keeping what dst holds. Zero is "0".
	Append(dst []byte, n uint64) []byte
	// Decode returns the number that code spells, with any number of leading zeros. It returns
	// an error, of any kind, if code is empty, has a byte that is no digit, or is above the
	// largest uint64.
	Decode(code string) (uint64, error)
}

// Base62Options states the limits of a codec.
type Base62Options struct {
	// ValidCodesOnly spares Decode the codes that it would have to refuse.
	ValidCodesOnly bool
}

// ForBase62 describes a codec. opts may be nil. Each workload cycles through 4,096 random numbers:
//
//   - append-7 appends codes of seven digits, as a shortener does, to a buffer with room.
//   - append-64bit does the same for any uint64, which nearly always takes eleven digits.
//   - decode reads those codes.
func ForBase62(name string, codec Base62, opts *Base62Options) Impl {
	o := *cmp.Or(opts, &Base62Options{})
	return Impl{
		name: name, contract: "Base62", workloads: base62Workloads(codec),
		checks: []func() error{
			func() error { return checkBase62(codec, o) },
			func() error { return checkBase62Concurrently(codec) },
		},
		gathuni: func() Impl { return ForBase62(gathuniName, gathuniBase62{}, nil) },
	}
}

type gathuniBase62 struct{}

func (gathuniBase62) Append(dst []byte, n uint64) []byte { return base62.Append(dst, n) }
func (gathuniBase62) Decode(code string) (uint64, error) { return base62.Decode(code) }

// plainCode is the twin of Append. Package big has the same digits in the same order.
func plainCode(n uint64) string { return new(big.Int).SetUint64(n).Text(62) }

// plainNumber is the twin of Decode.
func plainNumber(code string) (n uint64, valid bool) {
	number, ok := new(big.Int).SetString(code, 62)
	if !ok || strings.ContainsAny(code, "+-") || !number.IsUint64() {
		return 0, false
	}
	return number.Uint64(), true
}

// A base62Call is Decode(text) if decode is set, and otherwise Append(text, n).
type base62Call struct {
	decode bool
	text   string
	n      uint64
}

func (c base62Call) String() string {
	switch {
	case c.decode:
		return fmt.Sprintf("Decode(%q)", c.text)
	case c.text == "":
		return fmt.Sprintf("Append(nil, %d)", c.n)
	}
	return fmt.Sprintf("Append([]byte(%q), %d)", c.text, c.n)
}

// Simpler turns no valid code into an invalid one.
func (c base62Call) Simpler() []base62Call {
	var texts []string
	for i := range len(c.text) {
		if len(c.text) > 1 {
			texts = append(texts, c.text[:i]+c.text[i+1:])
		}
	}
	if n, valid := plainNumber(c.text); valid && c.decode {
		for _, smaller := range towards(0, n) {
			texts = append(texts, plainCode(smaller))
		}
	}
	return slices.Concat(
		vary(c, func(c *base62Call) *string { return &c.text }, texts),
		vary(c, func(c *base62Call) *uint64 { return &c.n }, towards(0, c.n)),
	)
}

func (c base62Call) play(codec Base62) error {
	if !c.decode {
		var dst []byte
		if c.text != "" {
			dst = append(make([]byte, 0, 8), c.text...) // with room for short codes only
		}
		if got, want := string(codec.Append(dst, c.n)), c.text+plainCode(c.n); got != want {
			return wrongf("got %q, want %q", got, want)
		}
		return nil
	}
	got, err := codec.Decode(c.text)
	switch want, valid := plainNumber(c.text); {
	case !valid && err == nil:
		return wrongf("got %d, want an error", got)
	case valid && err != nil:
		return wrongf("got the error %q, want %d", err, want)
	case valid && got != want:
		return wrongf("got %d, want %d", got, want)
	}
	return nil
}

// base62Numbers returns, in order, the small numbers, those around each power of 62 and of
// 2, and random ones of every length.
func base62Numbers() []uint64 {
	r := rand.New(rand.NewPCG(1, 62))
	numbers := []uint64{math.MaxUint64}
	for n := range uint64(200) {
		numbers = append(numbers, n, r.Uint64()>>r.IntN(64), r.Uint64())
	}
	for _, base := range []uint64{2, 62} {
		for power := uint64(1); power <= math.MaxUint64/base; {
			power *= base
			numbers = append(numbers, power-1, power, power+1)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// invalidCodes has every byte that is no digit, alone and in company, and codes that
// overflow. Some of those wrap round to more than the digits before the last were worth.
func invalidCodes() []string {
	codes := []string{""}
	for b := range 256 {
		if bad := string([]byte{byte(b)}); !strings.Contains(base62.Alphabet, bad) {
			codes = append(codes, bad, bad+"1", "1234567"+bad+"89")
		}
	}
	codes = append(codes, "1\u0130", "lYGhA16ahyg") // a rune whose low byte is '0', and 2^64
	for _, first := range base62.Alphabet[strings.IndexByte(base62.Alphabet, 'm'):] {
		codes = append(codes, string(first)+"0000000000")
	}
	return append(codes, "100000000000", strings.Repeat("z", 20), "1"+strings.Repeat("0", 64))
}

func checkBase62(codec Base62, o Base62Options) error {
	var appends, decodes [][]base62Call
	for _, n := range base62Numbers() {
		appends = append(appends, []base62Call{{n: n}}, []base62Call{{n: n, text: "id="}})
		for _, zeros := range []int{0, 1, 12} {
			decodes = append(decodes, []base62Call{{decode: true, text: strings.Repeat("0", zeros) + plainCode(n)}})
		}
	}
	if !o.ValidCodesOnly {
		for _, code := range invalidCodes() {
			decodes = append(decodes, []base62Call{{decode: true, text: code}})
		}
	}
	return checkScripts(slices.Values(append(appends, decodes...)), func() player[base62Call] {
		return func(c base62Call) error { return c.play(codec) }
	})
}

func checkBase62Concurrently(codec Base62) error {
	numbers := base62Numbers()
	err := contest{steps: len(numbers), step: func(g, i int) error {
		n := numbers[(i+g*100)%len(numbers)]
		return cmp.Or(base62Call{n: n}.play(codec), base62Call{decode: true, text: plainCode(n)}.play(codec))
	}}.run()
	return during(err, "when %d goroutines append and decode at once", checkGoroutines)
}
