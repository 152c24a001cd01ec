package rank

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
)

// The names in Item.Sources that no [Source] may take.
const (
	FromTimeline  = "timeline"
	FromSponsored = "sponsored"
)

// A Finder returns the ids of up to n posts for a user, best first. It is
// called concurrently, and its slice is only read. Repeats, ids past the first
// n and ids that are not positive are ignored.
type Finder func(ctx context.Context, user int64, n int) ([]int64, error)

// A Source is a cheap, optional supply of candidates, such as trending posts or
// close friends' new photos.
type Source struct {
	// Name appears in Item.Sources.
	Name string
	Find Finder
}

// A sourceCaller calls a source so that its faults cannot fail the page.
type sourceCaller struct {
	Source
	calls atomic.Int64
}

type answer struct {
	ids []int64
	err error
}

var errBusy = errors.New("too many unfinished calls")

// ask starts a call. It has a goroutine of its own, so that the page can leave
// it behind even if it ignores ctx.
func (c *sourceCaller) ask(ctx context.Context, user int64, n int) <-chan answer {
	reply := make(chan answer, 1)
	if c.calls.Add(1) > MaxCalls {
		c.calls.Add(-1)
		reply <- answer{err: errBusy}
		return reply
	}
	go func() {
		defer c.calls.Add(-1)
		defer func() {
			if p := recover(); p != nil {
				reply <- answer{err: fmt.Errorf("panic: %v", p)}
			}
		}()
		ids, err := c.Find(ctx, user, n)
		ids = slices.Clone(ids[:min(len(ids), n)])
		reply <- answer{slices.DeleteFunc(ids, func(id int64) bool { return id <= 0 }), err}
	}()
	return reply
}

// await returns a call's ids, or none if it failed or ctx ends first.
func (r *Ranker) await(ctx context.Context, name string, reply <-chan answer) []int64 {
	var a answer
	select {
	case a = <-reply:
	case <-ctx.Done():
		select {
		case a = <-reply: // it answered while the page waited for something else
		default:
			a.err = ctx.Err()
		}
	}
	if a.err == nil {
		return a.ids
	}
	if !errors.Is(ctx.Err(), context.Canceled) { // a reader who leaves is not the source's fault
		r.sourceErrors.Add(1)
		r.opts.Logger.WarnContext(ctx, "rank: a source was left out", "source", name, "error", a.err)
	}
	return nil
}
