package main

import (
	"context"
	"slices"
	"strconv"
)

// maxVerdicts bounds what is remembered for one reader: a few pages.
const maxVerdicts = 2 * maxPageSize

// verdicts says which of the posts lately shown to a reader they like. Keeping these
// together makes a page one cache lookup, not one for each post. Both lists are in
// ascending order, and never change.
type verdicts struct{ shown, liked []int64 }

func has(sorted []int64, id int64) bool {
	_, found := slices.BinarySearch(sorted, id)
	return found
}

func (v verdicts) with(more verdicts) verdicts {
	union := func(a, b []int64) []int64 {
		all := slices.Concat(a, b)
		slices.Sort(all)
		return slices.Compact(all)
	}
	return verdicts{union(v.shown, more.shown), union(v.liked, more.liked)}
}

// likedBy reports whether user likes each post. User 0, a visitor, likes none.
func (s *service) likedBy(ctx context.Context, user int64, ids []int64) ([]bool, error) {
	liked := make([]bool, len(ids))
	if user == 0 || len(ids) == 0 {
		return liked, nil
	}
	known, _ := s.cards.liked.Get(user)
	if !slices.ContainsFunc(ids, func(id int64) bool { return !has(known.shown, id) }) {
		for i, id := range ids {
			liked[i] = has(known.liked, id)
		}
		return liked, nil
	}

	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = likeKey(id)
	}
	ticket := s.cards.liked.Ticket()
	s.storeCalls.Add(1)
	liked, err := s.likes.Marked(ctx, user, keys)
	if err != nil {
		return nil, err
	}
	page := verdicts{shown: ids}
	for i, id := range ids {
		if liked[i] {
			page.liked = append(page.liked, id)
		}
	}
	s.cards.liked.Merge(ticket, user, func(old verdicts) verdicts {
		if len(old.shown)+len(ids) > maxVerdicts {
			old = verdicts{}
		}
		return old.with(page)
	})
	return liked, nil
}

func likeKey(post int64) string { return strconv.FormatInt(post, 10) }
