package main

import (
	"context"
	"sync/atomic"

	"github.com/gathuni/gathuni/timeline"
)

func (s *service) publishMetrics() {
	a := s.app
	a.Gauge("fanout_lag_seconds", "Age of the post that the latest fan-out step served.", func() float64 { return s.feed.Stats().Lag.Seconds() })
	a.Counter("fanout_delivered_total", "Fan-outs finished.", func() int64 { return s.feed.Stats().Delivered })
	a.Counter("fanout_pushes_total", "Followers that posts were offered to.", func() int64 { return s.feed.Stats().Pushes })
	a.Counter("rebuilds_total", "Timelines rebuilt from the database.", func() int64 { return s.feed.Stats().Rebuilds })
	a.Counter("fallbacks_total", "Pages that the cached timelines could not fill.", func() int64 { return s.feed.Stats().Fallbacks })
	a.Counter("cache_errors_total", "Calls to the timeline cache that failed.", func() int64 { return s.feed.Stats().CacheErrors })
	a.Counter("store_calls_total", "Calls to SQL and Redis made while reading posts and pages.", s.storeCalls.Load)
}

// These wrappers count the methods that a feed calls to read a page, and pass over
// those of posting and fan-out.
type (
	countedPosts struct {
		timeline.Posts
		calls *atomic.Int64
	}
	countedFollows struct {
		timeline.Follows
		calls *atomic.Int64
	}
	countedCache struct {
		timeline.Cache
		calls *atomic.Int64
	}
)

func (c countedPosts) Get(ctx context.Context, ids []int64) ([]timeline.Post, error) {
	c.calls.Add(1)
	return c.Posts.Get(ctx, ids)
}

func (c countedPosts) Recent(ctx context.Context, authors []int64, before int64, n int) ([]timeline.Post, error) {
	c.calls.Add(1)
	return c.Posts.Recent(ctx, authors, before, n)
}

func (c countedPosts) Pulled(ctx context.Context, authors []int64) ([]int64, error) {
	c.calls.Add(1)
	return c.Posts.Pulled(ctx, authors)
}

func (c countedFollows) Following(ctx context.Context, user int64) (timeline.Following, error) {
	c.calls.Add(1)
	return c.Follows.Following(ctx, user)
}

func (c countedCache) Read(ctx context.Context, keys []timeline.Key, span timeline.Span) ([]timeline.Window, error) {
	c.calls.Add(1)
	return c.Cache.Read(ctx, keys, span)
}

func (c countedCache) Begin(ctx context.Context, key timeline.Key, b timeline.Build) (bool, error) {
	c.calls.Add(1)
	return c.Cache.Begin(ctx, key, b)
}

func (c countedCache) Finish(ctx context.Context, key timeline.Key, b timeline.Build, ids []int64, floor int64) error {
	c.calls.Add(1)
	return c.Cache.Finish(ctx, key, b, ids, floor)
}
