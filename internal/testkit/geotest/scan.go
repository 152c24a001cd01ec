package geotest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gathuni/gathuni/geo"
)

// A Scan is the slow, obvious twin of an index: a map that every search reads
// whole. Nothing in it expires, and it is not safe for concurrent use.
type Scan struct {
	live map[uint64]geo.Position
	last map[uint64]time.Time // of each id's latest Set or Remove
}

// NewScan returns an empty Scan.
func NewScan() *Scan {
	return &Scan{live: map[uint64]geo.Position{}, last: map[uint64]time.Time{}}
}

// Set follows the rules of [geo.Store].
func (s *Scan) Set(id uint64, p geo.Point, at time.Time) error {
	if err := p.Validate(); err != nil {
		return err
	}
	if time.Until(at) > geo.MaxAhead {
		return geo.ErrFuture
	}
	at = at.Truncate(time.Millisecond)
	if last, ok := s.last[id]; ok && !at.After(last) {
		return geo.ErrStale
	}
	s.live[id] = geo.Position{Point: pt(math.Round(p.Lat*1e7)/1e7, math.Round(p.Lng*1e7)/1e7), At: at}
	s.last[id] = at
	return nil
}

// Remove follows the rules of [geo.Store].
func (s *Scan) Remove(id uint64, at time.Time) bool {
	wrongClock := time.Until(at) > geo.MaxAhead
	if wrongClock {
		at = time.Now()
	}
	at = at.Truncate(time.Millisecond)
	if last, ok := s.last[id]; !ok || !last.After(at) {
		s.last[id] = at
	} else if !wrongClock {
		return false
	}
	_, found := s.live[id]
	delete(s.live, id)
	return found
}

// Len returns the number of points.
func (s *Scan) Len() int { return len(s.live) }

// Get returns the position of id.
func (s *Scan) Get(id uint64) (geo.Position, bool) {
	pos, ok := s.live[id]
	return pos, ok
}

// Search answers a valid query, nearest first and then by id.
func (s *Scan) Search(q geo.Query[uint64]) []geo.Hit[uint64] {
	var hits []hit
	for id, pos := range s.live {
		if d := geo.Distance(q.Center, pos.Point); d <= q.Meters && (q.Filter == nil || q.Filter(id)) {
			hits = append(hits, hit{ID: id, Point: pos.Point, Meters: d})
		}
	}
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(byMeters(a, b), cmp.Compare(a.ID, b.ID)) })
	return hits[:min(len(hits), max(q.K, 0))]
}

// Check returns an error unless got is a right answer to q. Ties may fall
// either way, and distances may differ by rounding.
func (s *Scan) Check(q geo.Query[uint64], got []geo.Hit[uint64]) error {
	wide := q
	wide.Meters += rounding(q.Meters)
	want := s.Search(wide)
	if len(got) > len(want) {
		return fmt.Errorf("%+v: got %d hits, want %d", q, len(got), len(want))
	}
	if len(got) < len(want) && want[len(got)].Meters < q.Meters-rounding(q.Meters) {
		return fmt.Errorf("%+v: got %d hits, want %d, next %+v", q, len(got), len(want), want[len(got)])
	}
	if !slices.IsSortedFunc(got, byMeters) {
		return fmt.Errorf("%+v: hits are not nearest first", q)
	}
	seen := make(map[uint64]bool, len(got))
	for i, h := range got {
		pos, ok := s.live[h.ID]
		switch {
		case !ok || seen[h.ID] || q.Filter != nil && !q.Filter(h.ID):
			return fmt.Errorf("%+v: hit %+v is absent, repeated or filtered out", q, h)
		case !near(geo.Distance(h.Point, pos.Point), 0) || !near(h.Meters, geo.Distance(q.Center, pos.Point)):
			return fmt.Errorf("%+v: hit %+v is really at %v", q, h, pos.Point)
		case h.Meters > q.Meters || !near(h.Meters, want[i].Meters):
			return fmt.Errorf("%+v: hit %d is %+v, want %+v", q, i, h, want[i])
		}
		seen[h.ID] = true
	}
	return nil
}

func byMeters(a, b hit) int { return cmp.Compare(a.Meters, b.Meters) }

func near(got, want float64) bool { return math.Abs(got-want) <= rounding(want) }

// rounding is how far two right computations of a distance can differ. The
// haversine formula loses half its digits near the antipode.
func rounding(meters float64) float64 {
	if meters > 20_000_000 {
		return 1
	}
	return 1e-5
}
