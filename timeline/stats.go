package timeline

import (
	"sync/atomic"
	"time"
)

// Stats counts what one [Feed] has done.
type Stats struct {
	// Pages is the number of pages served, and Fallbacks the number that read
	// the post store because the cached lists could not fill them.
	Pages, Fallbacks int64
	// Rebuilds is the number of lists filled from the post store.
	Rebuilds int64
	// CacheErrors is the number of cache calls that failed, in reads and in fan-out.
	CacheErrors int64
	// Pushes is the number of followers that posts were offered to, idle ones
	// included, and Delivered the number of fan-outs finished.
	Pushes, Delivered int64
	// Lag is how old its job was when the latest fan-out step ended or failed.
	Lag time.Duration
}

type counters struct {
	pages, fallbacks, rebuilds, cacheErrors, pushes, delivered, lag atomic.Int64
}

// Stats returns the feed's counts so far.
func (f *Feed) Stats() Stats {
	c := &f.counters
	return Stats{
		Pages:       c.pages.Load(),
		Fallbacks:   c.fallbacks.Load(),
		Rebuilds:    c.rebuilds.Load(),
		CacheErrors: c.cacheErrors.Load(),
		Pushes:      c.pushes.Load(),
		Delivered:   c.delivered.Load(),
		Lag:         time.Duration(c.lag.Load()),
	}
}
