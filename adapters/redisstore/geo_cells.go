package redisstore

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/gathuni/gathuni/geo"
)

const (
	// GeoRegionChars is the length of the geohashes by which a [Geo] is sharded
	// until it is split. Such a region is 39 by 20 km at the equator.
	GeoRegionChars = 4
	// MaxGeoCellChars is the length of the smallest cells, 38 by 19 m, that
	// [Geo.Split] can make.
	MaxGeoCellChars = 8

	// geoMaxLat is just inside the ±85.05112878 that Redis GEO accepts. An entry
	// nearer a pole is filed here; its stamp keeps the true position.
	geoMaxLat = 85
	// geoRelist is how often a cell in use renews its region's place in the list
	// of occupied regions, which wide searches read.
	geoRelist = 30 * time.Second
	// geoTrustSplit is how long a process relies on having seen a split. No split
	// is ever undone, but Redis can lose one with the rest of its data.
	geoTrustSplit = time.Second
)

// Split spreads a hot cell, named by a geohash of [GeoRegionChars] or more, over
// the 32 cells one character longer, which a cluster puts on different nodes. It
// also splits the cells that contain it. It is for good, and safe to run twice.
//
// Other processes go on writing and reading. Nothing is copied: the cell takes
// no more entries, each id leaves it with its next ping, and searches read the
// cell as well as its parts until it is empty.
func (g *Geo[ID]) Split(ctx context.Context, cell string) error {
	if _, err := geo.Decode(cell); err != nil || len(cell) < GeoRegionChars || len(cell) >= MaxGeoCellChars {
		return fmt.Errorf("%w: %.20q is not a geohash of %d to %d characters", errGeoInvalid, cell, GeoRegionChars, MaxGeoCellChars-1)
	}
	cell = strings.ToLower(cell)
	_, err := call(ctx, g.store, "split "+cell, func(ctx context.Context) (struct{}, error) {
		var err error
		for chars := GeoRegionChars; chars <= len(cell) && err == nil; chars++ {
			key := g.cellKey(cell[:chars], "split")
			err = retryResharding(ctx, func() error { return g.store.client.Set(ctx, key, 1, 0).Err() })
		}
		return struct{}{}, err
	})
	return err
}

// place adds an entry for stamp to the first cell around it that is not split,
// and returns the stamp with that cell's length. On a single node the same script
// goes on to commit the stamp, which completes a Set.
func (g *Geo[ID]) place(ctx context.Context, id string, stamp geoStamp) (geoStamp, error) {
	p, listedFor := westOf180(stamp.point()), time.Duration(0)
	for stamp.chars = GeoRegionChars; stamp.chars <= MaxGeoCellChars; {
		cell := stamp.cell()
		if split, _ := g.splits.known(cell); split {
			stamp.chars++
			continue
		}
		keys := []string{g.cellKey(cell, "points"), g.cellKey(cell, "ends"), g.cellKey(cell, "split"), g.cellKey(cell, "listed")}
		script, encoded := geoPlace, stamp.encode()
		args := []any{
			encoded + id, p.Lng, min(max(p.Lat, -geoMaxLat), geoMaxLat),
			stamp.at, g.ttl, geo.MaxAhead.Milliseconds(), listedFor.Milliseconds(),
		}
		if g.store.oneNode() {
			script, keys, args = geoPing, append(keys, g.recordKey(id)), append(args, encoded)
		}
		reply, err := g.store.eval(ctx, "place position", script, keys, args...).Text()
		if err != nil {
			return stamp, err
		}
		switch reply {
		case "placed":
			return stamp, nil
		case "stale":
			return stamp, geo.ErrStale
		case "future":
			return stamp, geo.ErrFuture
		case "split":
			g.splits.learn(cell, false)
			stamp.chars++
		case "unlisted":
			if err := g.list(ctx, cell[:GeoRegionChars]); err != nil {
				return stamp, err
			}
			listedFor = geoRelist
		default:
			return stamp, g.dropReplaced(ctx, id, reply, stamp)
		}
	}
	return stamp, errGeoLayout
}

// list marks a region as occupied for longer than any entry can live that is
// placed before its next renewal.
func (g *Geo[ID]) list(ctx context.Context, region string) error {
	life := g.ttl
	if life > 0 {
		life += (geo.MaxAhead + geoRelist + g.store.timeout).Milliseconds()
	}
	return g.store.eval(ctx, "list region", geoList, []string{g.regionsKey()}, region, life).Err()
}

// geoSplits is the splits that this process has seen lately. It saves each call
// a visit to the hot cell; one that it lacks is found out by that visit.
type geoSplits struct {
	mu    sync.RWMutex
	cells map[string]geoSplit
}

type geoSplit struct {
	seen    time.Time
	drained bool // the cell is empty, and being split will stay so
}

func (s *geoSplits) known(cell string) (split, drained bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	c, split := s.cells[cell]
	split = split && time.Since(c.seen) < geoTrustSplit
	return split, split && c.drained
}

func (s *geoSplits) learn(cell string, drained bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cells == nil {
		s.cells = map[string]geoSplit{}
	}
	s.cells[cell] = geoSplit{time.Now(), drained}
}
