package harness

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gathuni/gathuni/timeline"
)

// A Timeline keeps the largest ids that it has been given, up to a limit. Ids are positive,
// and a larger one is newer. One goroutine at a time uses a timeline, but two may each be
// using their own.
type Timeline interface {
	// Add inserts id, and then drops the smallest id if the timeline is over its limit. Ids
	// come in any order, and one that is already there changes nothing.
	Add(id int64)
	// Before appends to dst the n largest ids below cursor, or as many as there are, largest
	// first. Cursor 0 starts at the top, and any other need not be in the timeline. n is at
	// least 1. dst is empty, and the caller may overwrite the result.
	Before(dst []int64, cursor int64, n int) []int64
}

// ForTimeline describes the empty timelines that newTimeline makes, with a limit of 1 to 800.
// The workloads visit 4,096 full timelines of 800 ids in random order:
//
//   - add gives one a newest id, as a fan-out does. Each goroutine has its own timelines.
//   - page reads 20 ids, half of the time from the top and otherwise from any cursor.
//   - memory is the bytes for an id.
func ForTimeline[T Timeline](name string, newTimeline func(limit int) T) Impl {
	open := func(limit int) Timeline { return newTimeline(limit) }
	return Impl{
		name: name, contract: "Timeline", workloads: timelineWorkloads(open),
		checks: []func() error{func() error {
			return checkScripts(randomScripts(timelineScript), func() player[timelineCall] { return timelinePlayer(open) })
		}},
		gathuni: gathuniTimelineImpl,
	}
}

func gathuniTimelineImpl() Impl {
	return ForTimeline(gathuniName, func(limit int) gathuniTimeline { return gathuniTimeline{must(timeline.NewList(limit))} })
}

type gathuniTimeline struct{ *timeline.List }

func (t gathuniTimeline) Add(id int64) { t.List.Add(id) }

// A timelineCall is New(n), Add(id) or Before(id, n).
type timelineCall struct {
	method string
	id     int64
	n      int
}

func (c timelineCall) String() string {
	switch c.method {
	case "New":
		return fmt.Sprintf("New(%d)", c.n)
	case "Add":
		return fmt.Sprintf("Add(%d)", c.id)
	}
	return fmt.Sprintf("Before(nil, %d, %d)", c.id, c.n)
}

func (c timelineCall) Simpler() []timelineCall {
	leastID := int64(0)
	if c.method == "Add" {
		leastID = 1
	}
	return slices.Concat(
		vary(c, func(c *timelineCall) *int64 { return &c.id }, towards(leastID, c.id)),
		vary(c, func(c *timelineCall) *int { return &c.n }, towards(min(1, c.n), c.n)),
	)
}

// timelineScript has ids that mostly rise or are in no order, and that are small, too large
// for a float64, or end at the largest int64.
func timelineScript(r *rand.Rand, calls int) []timelineCall {
	span := int64(calls)
	base := pick(r, 0, 0, 1<<60, math.MaxInt64-span)
	rising := r.IntN(2) == 0
	script := []timelineCall{{method: "New", n: 1 + r.IntN(calls/2)}}
	for i := range span {
		id := base + 1 + r.Int64N(span)
		switch {
		case r.IntN(4) == 0:
			script = append(script, timelineCall{"Before", pick(r, 0, id), 1 + r.IntN(calls)})
		case rising && r.IntN(8) > 0:
			script = append(script, timelineCall{method: "Add", id: base + 1 + i})
		default:
			script = append(script, timelineCall{method: "Add", id: id})
		}
	}
	return append(script, timelineCall{method: "Before", n: calls})
}

func timelinePlayer(open func(limit int) Timeline) player[timelineCall] {
	var list Timeline
	var limit int
	var added []int64 // ascending, and never trimmed
	return func(c timelineCall) error {
		switch c.method {
		case "New":
			list, limit = open(c.n), c.n
		case "Add":
			list.Add(c.id)
			if i, found := slices.BinarySearch(added, c.id); !found {
				added = slices.Insert(added, i, c.id)
			}
		default:
			return checkPage(list, added, limit, c.id, c.n)
		}
		return nil
	}
}

// checkPage reads a page of a list that was given the ids in added, which ascend.
func checkPage(list Timeline, added []int64, limit int, cursor int64, n int) error {
	var want []int64
	for _, id := range slices.Backward(added[max(0, len(added)-limit):]) {
		if (cursor == 0 || id < cursor) && len(want) < n {
			want = append(want, id)
		}
	}
	got := list.Before(nil, cursor, n)
	if !slices.Equal(got, want) {
		return wrongf("got %v, want %v", got, want)
	}
	clear(got) // spoils a timeline that has handed out its own memory
	return nil
}
