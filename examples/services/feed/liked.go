package main

import (
	"context"
	"slices"
	"strconv"
	"time"
)

const (
	// maxVerdicts bounds what is remembered for one reader: a few pages.
	maxVerdicts = 2 * maxPageSize
	// clockSkew is the most that the clocks of two instances are taken to differ.
	clockSkew = 10 * time.Second
)

// A likeState is a post's likes, as one reader sees them.
type likeState struct {
	count int64
	liked bool
}

// verdicts says which of the posts lately shown to a reader they like. Keeping these
// together makes a page one cache lookup, not one for each post.
type verdicts struct {
	shown, liked []int64 // both in ascending order, and never changed
	// since is a time after which the reader has liked nothing, as a like invalidates
	// their verdicts. So they like no post that is newer.
	since time.Time
}

func has(sorted []int64, id int64) bool {
	_, found := slices.BinarySearch(sorted, id)
	return found
}

func (v verdicts) knows(c *card) bool {
	return has(v.shown, c.ID) || !v.since.IsZero() && c.created.Sub(v.since) > clockSkew
}

func (v verdicts) with(more verdicts) verdicts {
	if v.since.IsZero() || len(v.shown)+len(more.shown) > maxVerdicts {
		v = verdicts{since: more.since}
	}
	union := func(a, b []int64) []int64 {
		all := slices.Concat(a, b)
		slices.Sort(all)
		return slices.Compact(all)
	}
	return verdicts{union(v.shown, more.shown), union(v.liked, more.liked), v.since}
}

// likesOf returns the likes of the posts with the given ids and cards. Viewer 0, a visitor, likes none.
func (s *service) likesOf(ctx context.Context, viewer int64, ids []int64, cards []*card) ([]likeState, error) {
	counts, err := s.countsOf(ctx, ids)
	if err != nil {
		return nil, err
	}
	known, _ := s.caches.verdicts.Get(viewer)
	var unknown []int64
	for i, c := range cards {
		if viewer != 0 && c != nil && counts[i] > 0 && !known.knows(c) {
			unknown = append(unknown, c.ID)
		}
	}
	var loaded verdicts
	if unknown != nil {
		if loaded, err = s.loadVerdicts(ctx, viewer, unknown); err != nil {
			return nil, err
		}
	}
	likes := make([]likeState, len(ids))
	for i, id := range ids {
		likes[i] = likeState{counts[i], counts[i] > 0 && (has(known.liked, id) || slices.Contains(loaded.liked, id))}
	}
	return likes, nil
}

func (s *service) countsOf(ctx context.Context, ids []int64) ([]int64, error) {
	return s.caches.likeCounts.Load(ids, func(missing []int64) ([]int64, error) {
		s.storeCalls.Add(1)
		return s.likes.Counts(ctx, likeKeys(missing))
	})
}

func (s *service) loadVerdicts(ctx context.Context, user int64, ids []int64) (verdicts, error) {
	ticket, loaded := s.caches.verdicts.Ticket(), verdicts{shown: ids, since: time.Now()}
	s.storeCalls.Add(1)
	marked, err := s.likes.Marked(ctx, user, likeKeys(ids))
	if err != nil {
		return verdicts{}, err
	}
	for i, id := range ids {
		if marked[i] {
			loaded.liked = append(loaded.liked, id)
		}
	}
	s.caches.verdicts.Merge(ticket, user, func(old verdicts) verdicts { return old.with(loaded) })
	return loaded, nil
}

func likeKey(post int64) string { return strconv.FormatInt(post, 10) }

func likeKeys(posts []int64) []string {
	keys := make([]string, len(posts))
	for i, id := range posts {
		keys[i] = likeKey(id)
	}
	return keys
}
