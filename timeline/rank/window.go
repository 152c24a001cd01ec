package rank

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gathuni/gathuni/timeline"
)

// offersPerSlot is how many sponsored posts are asked for to fill one slot,
// since some may be deleted or in the window already.
const offersPerSlot = 4

// start gathers and ranks the first window, and chooses the sponsored posts.
func (s *scroll) start(ctx context.Context, now time.Time) error {
	s.started = now
	sourceCtx, cancel := context.WithTimeout(ctx, s.opts.Timeout)
	defer cancel()
	replies := make([]<-chan answer, len(s.sources))
	for i, source := range s.sources {
		replies[i] = source.ask(sourceCtx, s.user, MaxSuggested/len(s.sources))
	}
	var offers <-chan answer
	if s.sponsor != nil {
		offers = s.sponsor.ask(sourceCtx, s.user, offersPerSlot*len(s.opts.Slots))
	}

	from, err := s.readTimeline(ctx)
	if err != nil {
		return err
	}
	for i, source := range s.sources {
		for _, id := range s.await(sourceCtx, source.Name, replies[i]) {
			from[id] = from[id].with(i + 1)
		}
	}
	if offers != nil {
		for _, id := range s.await(sourceCtx, FromSponsored, offers) {
			ad := candidate{id: id}
			isOrganic := from[id] != 0
			if !isOrganic && !slices.Contains(s.ads, ad) {
				s.ads = append(s.ads, ad)
			}
		}
	}
	if err := s.freeze(ctx, from); err != nil {
		return err
	}
	s.ads = s.ads[:min(len(s.ads), len(s.opts.Slots))]
	return nil
}

// nextWindow ranks the timeline's next older posts, except those already shown.
func (s *scroll) nextWindow(ctx context.Context) error {
	from, err := s.readTimeline(ctx)
	if err != nil {
		return err
	}
	for _, c := range s.early {
		delete(from, c.id)
	}
	s.early = slices.DeleteFunc(s.early, func(c candidate) bool { return s.older == 0 || c.id >= s.older })
	s.ads = slices.DeleteFunc(s.ads, func(c candidate) bool { return from[c.id] != 0 })
	return s.freeze(ctx, from)
}

// readTimeline returns the next window's posts, as the sources of each id.
func (s *scroll) readTimeline(ctx context.Context) (map[int64]sourceSet, error) {
	q := timeline.Query{Limit: s.opts.Window, Before: s.older, Filter: s.filter}
	page, err := s.home.Home(ctx, s.user, q)
	if err != nil {
		return nil, fmt.Errorf("rank: reading the timeline: %w", err)
	}
	s.older = page.Older
	s.stoppedShort = page.Older != 0 && len(page.Items) < q.Limit
	from := make(map[int64]sourceSet, len(page.Items))
	for _, p := range page.Items {
		from[p.ID] = from[p.ID].with(timelineSource)
		s.inHome[p.ID] = true
	}
	return from, nil
}

// freeze makes the live candidates the queue, best first. This is the only
// time that scores decide their order, which is why drift cannot move a post
// across the edge of a page.
func (s *scroll) freeze(ctx context.Context, from map[int64]sourceSet) error {
	s.queue = make([]candidate, 0, len(from))
	for id, sources := range from {
		s.queue = append(s.queue, candidate{id, sources})
	}
	if err := s.fetch(ctx, s.queue, s.ads); err != nil {
		return err
	}
	totals := make(map[int64]float64, len(s.queue))
	for i, c := range s.queue {
		if s.inHome[c.id] { // so that it leaves with an unfollow, whichever source offered it
			s.queue[i].from = c.from.with(timelineSource)
		}
		totals[c.id] = s.opts.Scorer(*s.signals[c.id], s.started).Total()
	}
	slices.SortFunc(s.queue, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(totals[b.id], totals[a.id]), cmp.Compare(b.id, a.id))
	})
	return nil
}
