package timeline

import (
	"context"
	"encoding/json"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
)

// A list is complete only if every feed pushes to the server that holds it. That
// fails when two processes each have a memory cache, or when one still reaches a
// Redis primary that has been replaced. Neither server can tell, but the feeds
// share their post store.
//
// So once in each Options.Recheck, a feed that is in use records in the post store
// which server it has for each partition of the cache. When the record changes, a
// feed that has not yet checked again may still be pushing to the old server. Lists
// that are built until then are suspect, and serve for only Options.Recheck. While
// two servers are in use the record keeps changing, and all their lists are suspect.
//
// For example, with a Recheck of 2 s: A records its server at 0 s and may push to it
// until 2 s. B records another at 1 s and builds a list, which misses those pushes.
// The list is suspect, so at 3 s B rebuilds it from the post store.
//
// A feed over a Source has nowhere to write a record. source_state.go has its check.

const (
	// suspectMargin allows for a push that is in flight, and for clocks that differ.
	suspectMargin = 10 * time.Second
	// serverCheckTimeout bounds a check, which outlives a caller who gives up.
	serverCheckTimeout = 10 * time.Second
	// failedCheckInterval is how often readers repeat a check that fails.
	failedCheckInterval = 250 * time.Millisecond

	cacheRecordVersion = 1
)

// A cacheRecord is the text of [Posts.SwapCacheRecord], as JSON.
type cacheRecord struct {
	Version int `json:"version"`
	// Servers has the latest server of each partition, and Changed the Unix
	// millisecond at which it replaced another, or 0.
	Servers []string `json:"servers"`
	Changed []int64  `json:"changed"`
}

// nextRecord returns the record that follows old once servers are in use.
func nextRecord(old string, servers []string, now time.Time) cacheRecord {
	next := cacheRecord{Version: cacheRecordVersion, Servers: servers, Changed: make([]int64, len(servers))}
	if old == "" {
		return next
	}
	var last cacheRecord
	err := json.Unmarshal([]byte(old), &last)
	sameShape := err == nil && last.Version == next.Version &&
		len(last.Servers) == len(servers) && len(last.Changed) == len(servers)
	for i, server := range servers {
		if sameShape && last.Servers[i] == server {
			next.Changed[i] = last.Changed[i]
		} else {
			next.Changed[i] = now.UnixMilli()
		}
	}
	return next
}

// A serverWatch checks one feed's servers.
type serverWatch struct {
	cache   Cache
	recheck time.Duration
	// inspect works out which lists are suspect. Only one call runs at a time.
	inspect func(ctx context.Context, servers []string) (serverCheck, error)

	latest atomic.Pointer[serverCheck]
	checks singleflight.Group
}

// A serverCheck is the result of one check. It does not change.
type serverCheck struct {
	expires      time.Time
	suspectUntil []time.Time  // by partition
	state        *sourceState // nil unless the feed is over a Source
	err          error
}

// isSuspect reports whether a list may be missing pushes that another server took.
func (c *serverCheck) isSuspect(w Window) bool {
	return w.Partition >= len(c.suspectUntil) || w.Started.Before(c.suspectUntil[w.Partition])
}

// forWriter returns a successful check that is still current, or waits for a new one.
func (s *serverWatch) forWriter(ctx context.Context, now time.Time) (*serverCheck, error) {
	if last := s.latest.Load(); last != nil && last.err == nil && now.Before(last.expires) {
		return last, nil
	}
	select {
	case result := <-s.startCheck(ctx):
		return result.Val.(*serverCheck), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// forReader is forWriter, but does not wait for a cache that failed its last check,
// since a reader can use the post store.
func (s *serverWatch) forReader(ctx context.Context, now time.Time) (*serverCheck, error) {
	last := s.latest.Load()
	if last == nil || last.err == nil {
		return s.forWriter(ctx, now)
	}
	if !now.Before(last.expires) {
		s.startCheck(ctx)
	}
	return nil, last.err
}

// startCheck starts a check, or joins the one that is running.
func (s *serverWatch) startCheck(ctx context.Context) <-chan singleflight.Result {
	return s.checks.DoChan("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), serverCheckTimeout)
		defer cancel()
		check, err := s.check(ctx)
		if err != nil {
			check = serverCheck{expires: time.Now().Add(failedCheckInterval), err: err}
		}
		s.latest.Store(&check)
		return &check, err
	})
}

func (s *serverWatch) check(ctx context.Context) (serverCheck, error) {
	expires := time.Now().Add(s.recheck)
	servers, err := s.cache.Servers(ctx)
	if err != nil {
		return serverCheck{}, err
	}
	check, err := s.inspect(ctx, servers)
	check.expires = expires
	return check, err
}

// expire makes the next caller check again.
func (s *serverWatch) expire() { s.latest.Store(nil) }

// A recordKeeper keeps one feed's servers in the post store's record.
type recordKeeper struct {
	posts   Posts
	recheck time.Duration
	text    string // the record as last seen
}

func (k *recordKeeper) inspect(ctx context.Context, servers []string) (serverCheck, error) {
	record, err := k.update(ctx, servers)
	if err != nil {
		return serverCheck{}, err
	}
	suspectUntil := make([]time.Time, len(record.Changed))
	for i, changed := range record.Changed {
		if changed != 0 {
			suspectUntil[i] = time.UnixMilli(changed).Add(k.recheck + suspectMargin)
		}
	}
	return serverCheck{suspectUntil: suspectUntil}, nil
}

func (k *recordKeeper) update(ctx context.Context, servers []string) (cacheRecord, error) {
	for {
		next := nextRecord(k.text, servers, time.Now())
		text, _ := json.Marshal(next) // strings and numbers always encode
		stored, err := k.posts.SwapCacheRecord(ctx, k.text, string(text))
		if err != nil {
			return cacheRecord{}, err
		}
		k.text = stored
		if stored == string(text) {
			return next, nil
		}
	}
}
