package redisstore

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/gathuni/gathuni/geo"
)

const (
	// geoManyHits is a K so large that small circles would be wasted trips.
	geoManyHits = 10_000
	// geoBatch is the most records that one round trip reads.
	geoBatch = 4096
)

// Search implements [geo.Store]. It widens a small circle until that holds K
// hits, at one round trip a step, and reads the records of those hits in another.
// The filter runs on the calling goroutine, and may be asked about an id twice.
func (g *Geo[ID]) Search(ctx context.Context, dst []geo.Hit[ID], q geo.Query[ID]) ([]geo.Hit[ID], error) {
	if err := cmp.Or(ctx.Err(), q.Validate()); err != nil {
		return dst, err
	}
	ctx, cancel := context.WithTimeout(ctx, g.store.timeout)
	defer cancel()
	s := &geoSearch[ID]{
		Geo: g, q: q, checked: make(map[string]geoStamp, min(q.K, geoBatch)),
		whole: map[string]bool{}, spare: map[string][]any{},
	}
	if err := s.callIf(ctx, q.Filter == nil, s.run); err != nil {
		return dst, err
	}
	if !g.onReplicas {
		for cell, entries := range s.spare {
			g.drop(ctx, cell, g.store.timeout, entries...)
		}
	}
	return append(dst, s.hits...), nil
}

// A geoSearch is the state of one Search.
type geoSearch[ID GeoID] struct {
	*Geo[ID]
	q       geo.Query[ID]
	queue   []geoLead           // entries read and not yet followed
	checked map[string]geoStamp // the records read, by id
	hits    []geo.Hit[ID]       // the best K so far, nearest first
	regions []geoRegion         // the occupied regions, once a wide circle has needed them
	whole   map[string]bool     // the cells read whole, and whether each is split
	spare   map[string][]any    // the cells to tidy, with their outdated entries
}

// A geoLead is an entry of a cell, and its distance from the centre.
type geoLead struct {
	entry  string
	meters float64

	beforeRecord bool // the entry was read before its id's record was
}

func (l geoLead) id() string { return l.entry[geoStampSize:] }

// callIf runs do as a [call], or else directly. Each call starts a goroutine, so a
// whole search is one call unless it has a filter, which belongs on the caller's
// goroutine. Then each round trip is a call.
func (s *geoSearch[ID]) callIf(ctx context.Context, asCall bool, do func(context.Context) error) error {
	if !asCall {
		return do(ctx)
	}
	_, err := call(ctx, s.store, "search", func(ctx context.Context) (struct{}, error) { return struct{}{}, do(ctx) })
	return err
}

func (s *geoSearch[ID]) roundTrip(ctx context.Context, do func(context.Context) error) error {
	return s.callIf(ctx, s.q.Filter != nil, func(ctx context.Context) error {
		return retryResharding(ctx, func() error { return do(ctx) })
	})
}

func (s *geoSearch[ID]) run(ctx context.Context) error {
	area := geoAreaOf(s.q.Center, s.q.Filter != nil)
	radius := min(s.reaches.firstRadius(area, s.q.K), s.q.Meters)
	if s.q.K >= geoManyHits {
		radius = s.q.Meters
	}
	for {
		if err := s.readCircle(ctx, radius); err != nil {
			return err
		}
		// Records are read only once there may be enough of them.
		last, found := radius >= min(s.q.Meters, math.Pi*geo.EarthRadius), len(s.hits)+len(s.queue)
		if last || found >= s.q.K {
			if err := s.follow(ctx, radius); err != nil {
				return err
			}
			found = len(s.hits)
		}
		if s.settled(radius) {
			s.reaches.learn(area, s.q.K, s.hits[s.q.K-1].Meters)
			return nil
		}
		if last {
			return nil
		}
		if 4*found < s.q.K {
			radius *= 2 // at this density, twice the radius would still be too small
		}
		radius = min(2*radius, s.q.Meters)
	}
}

// settled reports whether nothing at this distance or beyond can improve the hits.
func (s *geoSearch[ID]) settled(meters float64) bool {
	return len(s.hits) == s.q.K && s.hits[s.q.K-1].Meters <= meters
}

// enqueue takes the entries of a cell as leads.
func (s *geoSearch[ID]) enqueue(entries []string) error {
	s.queue = slices.Grow(s.queue, len(entries))
	for _, entry := range entries {
		stamp, err := parseGeoStamp(entry)
		if err != nil {
			return err
		}
		if meters := geo.Distance(s.q.Center, stamp.point()); meters <= s.q.Meters {
			s.queue = append(s.queue, geoLead{entry: entry, meters: meters})
		}
	}
	return nil
}

// follow checks the leads within radius, nearest first, until the rest cannot
// matter. Its batches double, so a crowd of expired ids costs few round trips.
func (s *geoSearch[ID]) follow(ctx context.Context, radius float64) error {
	slices.SortFunc(s.queue, func(a, b geoLead) int { return cmp.Compare(a.meters, b.meters) })
	more := func() bool {
		return len(s.queue) > 0 && s.queue[0].meters <= radius && !s.settled(s.queue[0].meters)
	}
	for size := min(max(s.q.K-len(s.hits), 1), geoBatch); more(); size = min(2*size, geoBatch) {
		room := min(size, len(s.queue))
		leads, texts, ids := make([]geoLead, 0, room), make([]string, 0, room), make([]ID, 0, room)
		for ; len(ids) < size && more(); s.queue = s.queue[1:] {
			lead := s.queue[0]
			if _, ok := s.checked[lead.id()]; !ok {
				id, err := parseGeoID[ID](lead.id())
				if err != nil {
					return err
				}
				if s.q.Filter != nil && !s.q.Filter(id) {
					continue
				}
				s.checked[lead.id()], lead.beforeRecord = geoStamp{}, true
				ids, texts = append(ids, id), append(texts, lead.id())
			}
			leads = append(leads, lead)
		}
		if err := s.check(ctx, ids, texts); err != nil {
			return err
		}
		for _, lead := range leads {
			s.noteSpare(lead)
		}
	}
	return nil
}

// check reads the records of ids, and takes each position from there: the id may
// have moved, left or expired since its entry was written.
func (s *geoSearch[ID]) check(ctx context.Context, ids []ID, texts []string) error {
	if len(ids) == 0 {
		return nil
	}
	var records []geoStamp
	err := s.roundTrip(ctx, func(ctx context.Context) (err error) {
		records, err = s.records(ctx, texts)
		return err
	})
	if err != nil {
		return err
	}
	s.hits = slices.Grow(s.hits, len(records))
	for i, record := range records {
		s.checked[texts[i]] = record
		if meters := geo.Distance(s.q.Center, record.point()); record.kind == geoPosition && meters <= s.q.Meters {
			s.hits = append(s.hits, geo.Hit[ID]{ID: ids[i], Point: record.point(), Meters: meters})
		}
	}
	slices.SortFunc(s.hits, func(a, b geo.Hit[ID]) int { return cmp.Compare(a.Meters, b.Meters) })
	s.hits = s.hits[:min(len(s.hits), s.q.K)]
	return nil
}

// noteSpare marks an entry that can never be its id's position again. One that is
// newer than the record must stay on a cluster, since its Set may be about to commit.
func (s *geoSearch[ID]) noteSpare(lead geoLead) {
	stamp, _ := parseGeoStamp(lead.entry) // enqueue has parsed it
	switch record := s.checked[lead.id()]; {
	case record.token == stamp.token:
	case record.kind == geoPosition && time.Since(time.UnixMilli(stamp.at)) < time.Minute:
		// Its writer has probably scheduled its deletion, so a round trip would be wasted.
	case s.store.oneNode() && lead.beforeRecord || record.kind != 0 && record.at >= stamp.at:
		if cell := stamp.cell(); len(s.spare[cell]) < geoBatch {
			s.spare[cell] = append(s.spare[cell], lead.entry)
		}
	case record.kind == 0 && s.ttl > 0: // probably expired, which the cell's sweep can tell
		if cell := stamp.cell(); s.spare[cell] == nil {
			s.spare[cell] = []any{}
		}
	}
}
