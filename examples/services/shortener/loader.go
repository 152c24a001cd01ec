package main

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/examples/services/internal/app"
	"github.com/gathuni/gathuni/internal/batch"
)

const (
	// maxLoadCodes limits the codes in one query, or one round trip to Redis. Only one is
	// in flight to each server, which makes the batches as large as they can be.
	maxLoadCodes = 256
	loadTimeout  = 3 * time.Second
)

// A lookup is one visit's place in a batch.
type lookup struct {
	code  string
	link  link
	found bool
}

// A loader reads the links that no cache has. Most of a query's cost is the same for
// one link as for many, so the visits that wait for a shard share its next query.
type loader struct {
	store   *store
	shared  *sharedCache
	batches batch.Batcher[*lookup]
	queries atomic.Int64
}

func newLoader(a *app.App, s *store, shared *sharedCache) *loader {
	l := &loader{store: s, shared: shared}
	l.batches = batch.Batcher[*lookup]{Send: l.loadAll, MaxSize: maxLoadCodes, MaxInFlight: 1, Timeout: loadTimeout}
	a.Counter("link_loads_total", "Database reads on the redirect path.", l.queries.Load)
	return l
}

// load returns a link or errUnknown. The link may have changed up to maxReplicaLag ago.
func (l *loader) load(ctx context.Context, code string) (link, error) {
	shard := l.store.shardOf(code)
	leave, err := shard.misses.Enter(ctx)
	if err != nil {
		return link{}, err
	}
	defer leave()
	wanted := &lookup{code: code}
	if err := l.batches.Do(ctx, shard.name, wanted); err != nil {
		return link{}, err
	}
	if !wanted.found {
		return link{}, errUnknown
	}
	return wanted.link, nil
}

// loadAll answers lookups of one shard, and gives Redis what it found. Only the primary
// can say that a link does not exist.
func (l *loader) loadAll(ctx context.Context, lookups []*lookup) (err error) {
	if len(lookups) == 0 {
		return nil
	}
	l.queries.Add(1)
	shard := l.store.shardOf(lookups[0].code)
	links := shard.replica.findAll(ctx, lookups)
	if lookups = answer(lookups, links); len(lookups) > 0 {
		var more []link
		more, err = findAll(ctx, shard.Store, shard.Dialect(), lookups)
		answer(lookups, more)
		links = append(links, more...)
	}
	l.shared.fill(links)
	return err
}

// answer gives each lookup its link, and returns the lookups that have none.
func answer(lookups []*lookup, links []link) (missing []*lookup) {
	byKey := make(map[string]*link, len(links))
	for i := range links {
		byKey[links[i].key()] = &links[i]
	}
	for _, wanted := range lookups {
		// A generated code is under its exact spelling, and an alias under its folded one.
		if l := cmp.Or(byKey[wanted.code], byKey[fold(wanted.code)]); l != nil && l.answersTo(wanted.code) {
			wanted.link, wanted.found = *l, true
		} else {
			missing = append(missing, wanted)
		}
	}
	return missing
}
