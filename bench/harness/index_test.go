package harness_test

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/gathuni/gathuni/bench/harness"
	"github.com/gathuni/gathuni/geo"
)

type hit = geo.Hit[uint64]

// A scan is an index that reads every point.
type scan struct {
	bug
	mu     sync.Mutex
	points []hit
}

func scanWith(b bug, opts *harness.IndexOptions) harness.Impl {
	return harness.ForIndex("mine", func(geo.Box, int) *scan { return &scan{bug: b} }, opts)
}

func (s *scan) Set(id uint64, p geo.Point, _ time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch s.bug {
	case "32-bit ids":
		id = uint64(uint32(id))
	case "32-bit degrees":
		p = geo.Point{Lat: float64(float32(p.Lat)), Lng: float64(float32(p.Lng))}
	case "refuses id 0":
		if id == 0 {
			return errors.New("no id")
		}
	}
	s.points = slices.DeleteFunc(s.points, func(h hit) bool {
		return h.ID == id && s.bug != "keeps old positions" || h.Point == p && s.bug == "one id a spot"
	})
	if len(s.points) < 40 || s.bug != "holds 40" {
		s.points = append(s.points, hit{ID: id, Point: p})
	}
	return nil
}

func (s *scan) Within(dst []hit, p geo.Point, meters float64) ([]hit, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := 0; i < len(s.points); i++ {
		h := s.points[i]
		h.Meters = geo.Distance(p, h.Point)
		inside := h.Meters <= meters
		north, east := (h.Point.Lat-p.Lat)*111_195.08, (h.Point.Lng-p.Lng)*111_195.08
		switch s.bug {
		case "flat":
			h.Meters = math.Hypot(north, east*math.Cos(p.Lat*math.Pi/180))
			inside = h.Meters <= meters
		case "forgets the cosine":
			h.Meters = math.Hypot(north, east)
		case "no distance":
			h.Meters = math.NaN()
		case "searches a box":
			inside = max(math.Abs(north), math.Abs(east)) <= meters || inside
		case "stops at the antimeridian":
			inside = inside && math.Abs(h.Point.Lng-p.Lng) <= 180
		case "fixed cells":
			inside = inside && math.Abs(north) < 1200
		case "unlocks halfway":
			if i == 60 {
				letOthersRun(&s.mu)
			}
		}
		if inside {
			dst = append(dst, h)
		}
	}
	return dst, nil
}

func (s *scan) Nearest(dst []hit, p geo.Point, k int, meters float64) ([]hit, error) {
	hits, _ := s.Within(dst, p, meters)
	switch s.bug {
	case "cuts, then sorts":
		hits = hits[:min(k, len(hits))]
	case "one hit too many":
		k++
	}
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Compare(a.Meters, b.Meters) })
	hits = hits[:min(k, len(hits))]
	if s.bug == "farthest first" {
		slices.Reverse(hits)
	}
	return hits, nil
}

func TestIndex(t *testing.T) {
	expectAllInBubbles(t, func(b bug) harness.Impl { return scanWith(b, nil) }, map[bug]report{
		"32-bit ids":                {"", "Set(4294967296,"},
		"32-bit degrees":            {"", "want"},
		"refuses id 0":              {"", `got the error "no id"`},
		"keeps old positions":       {"", "id 1"},
		"one id a spot":             {"", "is missing"},
		"flat":                      {"", "id"},
		"forgets the cosine":        {"", "want"},
		"no distance":               {"", "got NaN m"},
		"searches a box":            {"", "which is"},
		"stops at the antimeridian": {"", "is missing"},
		"fixed cells":               {"", "is missing"},
		"cuts, then sorts":          {"", "is missing"},
		"one hit too many":          {"", "got 2 hits, want at most 1"},
		"farthest first":            {"", "before id"},
		"unlocks halfway":           {"", "when 4 goroutines"},
	})
}

func TestIndexIsHeldOnlyToTheLimitsThatItStates(t *testing.T) {
	assert.NoError(t, harness.Check(scanWith("flat", &harness.IndexOptions{CityOnly: true, Tolerance: 0.005})))
	assert.ErrorIs(t, harness.Check(scanWith("flat", &harness.IndexOptions{CityOnly: true})), harness.ErrWrong)
	assert.ErrorIs(t, harness.Check(scanWith("flat", &harness.IndexOptions{Tolerance: 0.005})), harness.ErrWrong)
	assert.ErrorIs(t, harness.Check(scanWith("forgets the cosine", &harness.IndexOptions{CityOnly: true, Tolerance: 0.01})), harness.ErrWrong)
}

func TestShrinkingKeepsALongInputThatIsNeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // where shrinking cannot run out of time
		assert.Len(t, calls(harness.Check(scanWith("holds 40", nil))), 1+41+1)
	})
}
