package redisstore

import (
	"context"
	"math"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/geosearch"
)

// A circle over this many metres, or centred beyond this latitude, is wide. It touches too
// many regions to try them all, and may pass the latitude up to which GEOSEARCH works. So
// it reads the list of occupied regions, and then whole cells.
const (
	geoWideRadius = 40_000
	geoWideLat    = 79
)

const geohashAlphabet = "0123456789bcdefghjkmnpqrstuvwxyz"

// A geoRegion is an occupied region, and its distance from the centre.
type geoRegion struct {
	hash   string
	meters float64
}

// Candidates returns every entry within radius, and some beyond. It reads a split cell
// before its parts, which is the order in which ids move, so a split hides no one.
func (s *geoSource[ID]) Candidates(ctx context.Context, radius float64) ([]geosearch.Candidate, error) {
	wide := s.isWide(radius)
	if len(s.readWhole) == 0 {
		s.candidates = s.candidates[:0] // those of a smaller circle are read again
	}
	radius = paddedRadius(radius)

	cells, err := s.regionsWithin(ctx, radius, wide)
	if err != nil {
		return nil, err
	}
	for len(cells) > 0 {
		split, err := s.readCells(ctx, cells, radius, wide)
		if err != nil {
			return nil, err
		}
		cells = s.partsWithin(split, radius)
	}
	return s.candidates, nil
}

func (s *geoSource[ID]) isWide(radius float64) bool {
	return radius > geoWideRadius || math.Abs(s.center.Lat) > geoWideLat
}

// paddedRadius returns the radius to ask Redis for. Its Earth is 0.03% larger than ours, and
// it rounds positions by up to 0.4 m.
func paddedRadius(radius float64) float64 { return radius*1.001 + 1 }

// regionsWithin returns the regions that touch the circle.
func (s *geoSource[ID]) regionsWithin(ctx context.Context, radius float64, wide bool) ([]string, error) {
	if !wide {
		return geo.Cover(s.center, radius, GeoRegionChars)
	}
	if s.regions == nil {
		if err := s.readOccupiedRegions(ctx); err != nil {
			return nil, err
		}
	}
	var within []string
	for _, region := range s.regions {
		if region.meters <= radius {
			within = append(within, region.hash)
		}
	}
	return within, nil
}

func (s *geoSource[ID]) readOccupiedRegions(ctx context.Context) error {
	var list *redis.StringSliceCmd
	err := s.read(ctx, s.send, func(ctx context.Context, pipe redis.Pipeliner) {
		list = pipe.ZRange(ctx, s.regionsKey(), 0, -1)
	})
	if err != nil {
		return err
	}
	s.regions = make([]geoRegion, len(list.Val()))
	for i, hash := range list.Val() {
		box, err := geo.Decode(hash)
		if err != nil {
			return errGeoLayout
		}
		s.regions[i] = geoRegion{hash: hash, meters: box.Distance(s.center)}
	}
	return nil
}

// partsWithin returns the parts of split cells that touch the circle.
func (s *geoSource[ID]) partsWithin(split []string, radius float64) []string {
	var within []string
	for _, cell := range split {
		for _, char := range geohashAlphabet {
			part := cell + string(char)
			box, err := geo.Decode(part)
			if err == nil && box.Distance(s.center) <= radius {
				within = append(within, part)
			}
		}
	}
	return within
}

// readCells adds the entries of cells to s.candidates, in one round trip to each node, and
// returns those of the cells that are split.
func (s *geoSource[ID]) readCells(ctx context.Context, cells []string, radius float64, wide bool) ([]string, error) {
	var unread, split []string
	for _, cell := range cells {
		state, wasRead := s.readWhole[cell]
		switch {
		case state != geoNotSplit || s.splits.get(cell) == geoSplitAndEmpty:
			split = append(split, cell)
		case !wasRead:
			unread = append(unread, cell)
		}
	}
	if len(unread) == 0 {
		return split, nil
	}

	center := wrap180(s.center)
	circle := &redis.GeoSearchQuery{Longitude: center.Lng, Latitude: center.Lat, Radius: radius, RadiusUnit: "m"}
	entries := make([]*redis.StringSliceCmd, len(unread))
	states := make([]*redis.IntCmd, len(unread))
	err := s.read(ctx, s.send, func(ctx context.Context, pipe redis.Pipeliner) {
		for i, cell := range unread {
			pointsKey, splitKey := s.pointsKey(cell), s.splitKey(cell)
			if wide {
				entries[i] = pipe.ZRange(ctx, pointsKey, 0, -1)
			} else {
				entries[i] = pipe.GeoSearch(ctx, pointsKey, circle)
			}
			states[i] = pipe.Exists(ctx, splitKey, splitKey, pointsKey) // see geoSplitStateOf
		}
	})
	if err != nil {
		return nil, err
	}

	for i, cell := range unread {
		state := geoSplitStateOf(states[i].Val())
		if state != geoNotSplit {
			s.splits.put(cell, state)
			split = append(split, cell)
		}
		if wide {
			s.readWhole[cell] = state
		}
		s.candidates = slices.Grow(s.candidates, len(entries[i].Val()))
		for _, entry := range entries[i].Val() {
			if err := s.addCandidate(entry); err != nil {
				return nil, err
			}
		}
	}
	return split, nil
}

// geoSplitStateOf reads the reply to EXISTS split split points. EXISTS counts a key as
// often as it is named, so one atomic command tells which of the two keys exist.
func geoSplitStateOf(count int64) geoSplitState {
	switch count {
	case 2:
		return geoSplitAndEmpty
	case 3:
		return geoSplitWithEntries
	}
	return geoNotSplit
}

func (s *geoSource[ID]) addCandidate(entry string) error {
	record, err := parseGeoRecord(entry)
	if err != nil {
		return err
	}
	s.candidates = append(s.candidates, geosearch.Candidate{Entry: entry, Meters: geo.Distance(s.center, record.point())})
	return nil
}
