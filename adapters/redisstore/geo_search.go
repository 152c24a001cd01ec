package redisstore

import (
	"cmp"
	"context"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/geosearch"
)

// Search implements [geo.Store]. It widens a small circle until that holds K hits, and
// checks them against their records. That usually takes one round trip on a single node,
// and two on a cluster. Filters run on the calling goroutine, and their time counts
// towards [Options.Timeout]. Filter may be asked about an id twice.
func (g *Geo[ID]) Search(ctx context.Context, dst []geo.Hit[ID], q geo.Query[ID]) ([]geo.Hit[ID], error) {
	if err := cmp.Or(ctx.Err(), q.Validate()); err != nil {
		return dst, err
	}
	ctx, cancel := context.WithTimeout(ctx, g.store.timeout)
	defer cancel()

	src := &geoSource[ID]{
		Geo:       g,
		center:    q.Center,
		readWhole: map[string]geoSplitState{},
		cleanup:   geoCleanup{outdated: map[string][]string{}},
	}
	hits, err := src.search(ctx, q)
	if err != nil {
		return dst, err
	}
	if !g.onReplicas {
		g.cleanUp(ctx, &src.cleanup)
	}
	return append(dst, hits...), nil
}

// A geoSource is the index as one search sees it. It implements [geosearch.Source], with
// Candidates in geo_circle.go and Nearest in geo_nearest.go.
type geoSource[ID GeoID] struct {
	*Geo[ID]
	send       geoSender
	center     geo.Point
	candidates []geosearch.Candidate
	records    map[string]geoRecord // those that were read ahead, by entry

	// What wide circles have read, so that wider ones need not read it again.
	regions   []geoRegion
	readWhole map[string]geoSplitState // by cell

	cleanup geoCleanup
}

// search runs the query. Every [call] starts a goroutine, so the whole search is one call.
// A filter must run on the caller's goroutine, though, and then each round trip is a call.
func (s *geoSource[ID]) search(ctx context.Context, q geo.Query[ID]) ([]geo.Hit[ID], error) {
	run := func(ctx context.Context) ([]geo.Hit[ID], error) { return s.searcher.Search(ctx, s, q) }
	if q.Filter != nil || q.FilterBatch != nil {
		s.send = s.sendAsCall("search")
		return run(ctx)
	}
	s.send = sendDirectly
	return call(ctx, s.store, "search", run)
}

// IDOf parses the id that ends an entry.
func (s *geoSource[ID]) IDOf(c geosearch.Candidate) (ID, error) {
	return s.ids.parse(c.Entry[geoRecordSize:])
}

// Verify takes each candidate's position from its record.
func (s *geoSource[ID]) Verify(ctx context.Context, batch []geosearch.Candidate) ([]geo.Hit[ID], error) {
	records, err := s.recordsOf(ctx, batch)
	if err != nil {
		return nil, err
	}
	hits := make([]geo.Hit[ID], 0, len(batch))
	for i, record := range records {
		id, err := s.IDOf(batch[i])
		if err != nil {
			return nil, err
		}
		if record.kind == geoPosition {
			p := record.point()
			hits = append(hits, geo.Hit[ID]{ID: id, Point: p, Meters: geo.Distance(s.center, p)})
		}
		s.noteCleanup(&s.cleanup, batch[i].Entry, record)
	}
	return hits, nil
}
