package harness_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gathuni/gathuni/bench/harness"
)

type list struct {
	bug
	limit int
	ids   []int64 // newest first
}

func listWith(b bug) harness.Impl {
	return harness.ForTimeline("mine", func(limit int) *list { return &list{bug: b, limit: limit} })
}

func (l *list) Add(id int64) {
	i, found := slices.BinarySearchFunc(l.ids, id, func(a, b int64) int {
		if l.bug == "ids as floats" {
			return cmp.Compare(float64(b), float64(a))
		}
		return cmp.Compare(b, a)
	})
	if found && l.bug != "keeps repeats" {
		return
	}
	if l.bug == "expects rising ids" {
		i = 0
	}
	l.ids = slices.Insert(l.ids, i, id)
	switch {
	case len(l.ids) <= l.limit || l.bug == "no cap":
	case l.bug == "drops the newest":
		l.ids = l.ids[1:]
	default:
		l.ids = l.ids[:l.limit]
	}
}

func (l *list) Before(dst []int64, cursor int64, n int) []int64 {
	ids := l.ids
	for len(ids) > 0 && cursor != 0 && ids[0] >= cursor && (ids[0] != cursor || l.bug != "includes the cursor") {
		ids = ids[1:]
	}
	if l.bug != "reads past the end" {
		n = min(n, len(ids))
	}
	if l.bug == "shares its memory" {
		return ids[:n]
	}
	return append(dst, slices.Clip(ids)[:n]...)
}

func TestTimeline(t *testing.T) {
	expectAll(t, listWith, map[bug]report{
		"keeps repeats":       {"", "got"},
		"ids as floats":       {"", "got"},
		"expects rising ids":  {"", "got"},
		"shares its memory":   {"", "got [0"},
		"no cap":              {"New(1); Add(1); Add(2); Before(nil, 0, 2)", "got [2 1], want [2]"},
		"drops the newest":    {"New(1); Add(1); Add(2); Before(nil, 0, 1)", "got [1], want [2]"},
		"includes the cursor": {"", "want []"},
	})
}

func TestShrinkingLeavesOnlyTheCallsThatMatter(t *testing.T) {
	for b, want := range map[bug]int{
		"keeps repeats": 4, "ids as floats": 4, "expects rising ids": 4, "shares its memory": 4, "includes the cursor": 3,
	} {
		err := harness.Check(listWith(b))
		assert.Len(t, calls(err), want, "%s: %v", b, err)
	}
}
