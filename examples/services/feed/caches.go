package main

import (
	"context"
	"time"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/internal/localcache"
)

const (
	// recheck is the longest that an instance overlooks a like, follow or delete that
	// another instance took.
	recheck = 2 * time.Second
	// cacheTTL is the longest that it overlooks SQL which someone runs by hand.
	cacheTTL = 24 * time.Hour
	// affinityTTL is shorter, since old likes stop counting with no change to announce it.
	affinityTTL = time.Hour
)

// caches holds what pages need besides their ids, so that a warm page runs no SQL.
//
// A write records the ids that it changes in its own transaction, and then invalidates
// them here. Other instances find them in the record, and so does this one if the
// write's reply was lost.
type caches struct {
	cards      *localcache.Cache[int64, *card]           // by post
	likeCounts *localcache.Cache[int64, int64]           // by post
	verdicts   *localcache.Cache[int64, verdicts]        // by reader
	affinities *localcache.Cache[int64, map[int64]int64] // by reader

	// postChanges names posts. likeChanges names posts and users, whose ids never coincide.
	postChanges, likeChanges *sqlstore.Changes
	poller                   *localcache.Poller
}

func (s *service) openCaches(ctx context.Context) (err error) {
	const megabytes, entryBytes = 1 << 20, 128
	c := &s.caches
	c.cards = localcache.New[int64](cacheTTL, 128*megabytes, func(c *card) int { return 2*entryBytes + len(c.head) })
	c.cards.Keep = func(c *card) bool { return c != nil && c.settled }
	c.likeCounts = localcache.New[int64, int64](cacheTTL, 500_000, nil)
	c.verdicts = localcache.New[int64](cacheTTL, 128*megabytes, func(v verdicts) int { return entryBytes + 8*(len(v.shown)+len(v.liked)) })
	c.affinities = localcache.New[int64](affinityTTL, 64*megabytes, func(likes map[int64]int64) int { return entryBytes + 32*len(likes) })
	if c.postChanges, err = s.app.SQL.Changes(ctx, "posts"); err != nil {
		return err
	}
	if c.likeChanges, err = s.app.SQL.Changes(ctx, "likes"); err != nil {
		return err
	}
	c.poller = localcache.NewPoller(recheck,
		localcache.Tail(c.postChanges.Since, c.cards),
		localcache.Tail(c.likeChanges.Since, c.likeCounts, c.verdicts, c.affinities))
	return c.poller.Wait(ctx)
}
