package harness_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/bench/harness"
	"github.com/gathuni/gathuni/geo"
)

// A bug names one mistake that an implementation in these tests can make. Each has none
// when its bug is empty.
type bug string

// A report is what Check must say of a bug: all of the calls, joined by "; ", and part of
// the reason. With no calls, they may be any or none.
type report struct{ calls, reason string }

var callLine = regexp.MustCompile(`(?m)^\t(.*)$`)

func calls(err error) (lines []string) {
	for _, found := range callLine.FindAllStringSubmatch(err.Error(), -1) {
		if !strings.HasPrefix(found[1], "at ") {
			lines = append(lines, found[1])
		}
	}
	return lines
}

func expect(t *testing.T, impl harness.Impl, want report) {
	t.Helper()
	err := harness.Check(impl)
	require.ErrorIs(t, err, harness.ErrWrong)
	assert.ErrorContains(t, err, want.reason)
	if want.calls != "" {
		assert.Equal(t, want.calls, strings.Join(calls(err), "; "))
	}
}

// expectAll checks that the implementation passes with no bug, and fails with each.
func expectAll(t *testing.T, with func(bug) harness.Impl, reports map[bug]report) {
	require.NoError(t, harness.Check(with("")))
	for b, want := range reports {
		t.Run(string(b), func(t *testing.T) { expect(t, with(b), want) })
	}
}

func TestBadDescriptionsAreRefused(t *testing.T) {
	for _, impl := range []harness.Impl{
		{},
		harness.ForBase62("", codec{}, nil),
		harness.ForBase62("a/b", codec{}, nil),
		harness.ForBase62("my codec", codec{}, nil),
		harness.ForIndex("loose", func(geo.Box, int) *scan { return nil }, &harness.IndexOptions{Tolerance: 0.5}),
	} {
		assert.ErrorIs(t, harness.Check(impl), harness.ErrInvalid)
	}
	assert.ErrorIs(t, harness.Check(harness.ForBase62("nil", nil, nil)), harness.ErrPanic)
	assert.ErrorIs(t, harness.Check(harness.ForCounter[harness.Counter]("nil", nil)), harness.ErrPanic)
}
