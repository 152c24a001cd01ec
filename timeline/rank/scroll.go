package rank

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gathuni/gathuni/timeline"
)

const (
	// spare is how many posts a later page loads beyond its size, to stand in
	// for those deleted since the window froze.
	spare = 10
	// maxSparseWindows is how many windows one page reads that have nothing to show, or
	// that the filter cut short.
	maxSparseWindows = 4
)

// A scroll is an opened [cursor], for the length of one request.
type scroll struct {
	*Ranker
	user              int64
	filter            *timeline.Filter
	stoppedShort      bool // the filter cut the latest window short
	started           time.Time
	shown, older      int64
	queue, ads, early []candidate // the cursor's Queue, Sponsored and Early
	// signals holds what this request has loaded, with nil for a post that is gone.
	signals map[int64]*Signals
	// inHome holds those of them that now belong in the reader's timeline.
	inHome map[int64]bool
}

func (s *scroll) resume(c cursor) {
	s.started = c.Started
	s.shown = c.Shown
	s.older = c.Older
	s.queue = unpack(c.Queue)
	s.ads = unpack(c.Sponsored)
	s.early = unpack(c.Early)
}

func (s *scroll) cursor() cursor {
	return cursor{
		Started: s.started, Shown: s.shown, Older: s.older,
		Queue: pack(s.queue), Sponsored: pack(s.ads), Early: pack(s.early),
	}
}

func (s *scroll) more() bool { return len(s.queue) > 0 || s.older != 0 || s.atSlot() }

// atSlot reports whether a sponsored post comes next.
func (s *scroll) atSlot() bool {
	return len(s.ads) > 0 && slices.Contains(s.opts.Slots, int(s.shown+1))
}

// take returns the next posts, up to limit.
func (s *scroll) take(ctx context.Context, limit int) ([]Item, error) {
	if err := s.fetch(ctx, s.queue[:min(len(s.queue), limit+spare)], s.ads); err != nil {
		return nil, err
	}
	items := make([]Item, 0, limit)
	sparseWindows := 0
	for len(items) < limit && s.more() {
		switch {
		case s.atSlot():
			items = append(items, Item{ID: s.pop(&s.ads).id, Sponsored: true, Sources: []string{FromSponsored}})
		case len(s.queue) == 0:
			if sparseWindows == maxSparseWindows {
				return items, nil
			}
			if err := s.nextWindow(ctx); err != nil {
				return nil, err
			}
			if len(s.queue) == 0 || s.stoppedShort {
				sparseWindows++
			}
		case s.signals[s.queue[0].id] == nil: // more posts were gone than there were spares
			if err := s.fetch(ctx, s.queue); err != nil {
				return nil, err
			}
		default:
			items = append(items, s.explain(s.pop(&s.queue)))
		}
	}
	return items, nil
}

// pop takes the first of a list as the next post shown.
func (s *scroll) pop(list *[]candidate) candidate {
	c := (*list)[0]
	*list = (*list)[1:]
	s.shown++
	if c.id < s.older {
		s.early = append(s.early, c)
	}
	return c
}

func (s *scroll) explain(c candidate) Item {
	it := Item{ID: c.id, Suggested: !s.inHome[c.id], Score: s.opts.Scorer(*s.signals[c.id], s.started)}
	for source, name := range s.names {
		if c.from.has(source) {
			it.Sources = append(it.Sources, name)
		}
	}
	return it
}

// fetch loads the signals that the lists lack in one batch, and drops the posts
// that are gone, hidden or unfollowed from the queue and the sponsored list.
func (s *scroll) fetch(ctx context.Context, lists ...[]candidate) error {
	var ids []int64
	for _, c := range slices.Concat(lists...) {
		if _, asked := s.signals[c.id]; !asked {
			s.signals[c.id] = nil
			ids = append(ids, c.id)
		}
	}
	ids, err := s.withoutHidden(ctx, ids)
	if err != nil {
		return err
	}
	if len(ids) > 0 {
		loaded, err := s.load(ctx, s.user, slices.Clone(ids))
		if err != nil {
			return fmt.Errorf("rank: loading signals: %w", err)
		}
		for _, id := range ids {
			if signals, found := loaded[id]; found {
				s.signals[id] = &signals
			}
		}
	}
	if err := s.findInHome(ctx, ids); err != nil {
		return err
	}
	gone := func(c candidate) bool {
		signals, asked := s.signals[c.id]
		unfollowed := c.from.has(timelineSource) && !s.inHome[c.id]
		return asked && (signals == nil || unfollowed)
	}
	s.queue = slices.DeleteFunc(s.queue, gone)
	s.ads = slices.DeleteFunc(s.ads, gone)
	return nil
}

// findInHome asks the timeline about the live posts that it has not just returned. The
// ids are overwritten.
func (s *scroll) findInHome(ctx context.Context, ids []int64) error {
	ids = slices.DeleteFunc(ids, func(id int64) bool { return s.inHome[id] || s.signals[id] == nil })
	if len(ids) == 0 {
		return nil
	}
	found, err := s.home.InHome(ctx, s.user, ids)
	if err != nil {
		return fmt.Errorf("rank: checking follows: %w", err)
	}
	for _, id := range found {
		s.inHome[id] = true
	}
	return nil
}

// withoutHidden drops the ids that the request's filter hides.
func (s *scroll) withoutHidden(ctx context.Context, ids []int64) ([]int64, error) {
	if s.filter == nil || len(ids) == 0 {
		return ids, nil
	}
	hidden, err := s.home.(filterer).Hidden(ctx, s.filter, ids)
	if err != nil {
		return nil, fmt.Errorf("rank: filtering: %w", err)
	}
	return slices.DeleteFunc(ids, func(id int64) bool { return slices.Contains(hidden, id) }), nil
}
