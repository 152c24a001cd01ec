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
)

// Split spreads a hot cell, named by a geohash of [GeoRegionChars] or more, over
// the 32 cells one character longer, which a cluster puts on different nodes. It
// also splits the cells that contain it. It is permanent, and safe to run twice.
//
// Other processes go on writing and reading. Nothing is copied: the cell takes
// no more entries, each id leaves it with its next ping, and searches read the
// cell as well as its parts until it is empty.
func (g *Geo[ID]) Split(ctx context.Context, cell string) error {
	_, err := geo.Decode(cell)
	if err != nil || len(cell) < GeoRegionChars || len(cell) >= MaxGeoCellChars {
		return fmt.Errorf("%w: %.20q is not a geohash of %d to %d characters",
			errGeoInvalid, cell, GeoRegionChars, MaxGeoCellChars-1)
	}
	cell = strings.ToLower(cell)
	send := g.sendAsCall("split " + cell)
	markSplit := func(ctx context.Context) error {
		for chars := GeoRegionChars; chars <= len(cell); chars++ {
			if err := g.store.client.Set(ctx, g.splitKey(cell[:chars]), 1, 0).Err(); err != nil {
				return err
			}
		}
		return nil
	}
	return send(ctx, markSplit)
}

type geoSplitState int

const (
	geoNotSplit geoSplitState = iota
	geoSplitWithEntries
	geoSplitAndEmpty // and it will stay empty, since a split cell takes no entries
)

// geoSplitCacheTTL is how long a process relies on having seen a split. No split is ever
// undone, but Redis can lose one with the rest of its data.
const geoSplitCacheTTL = time.Second

// A geoSplitCache holds the splits that this process has seen lately. It saves each call a
// visit to the hot cell. A split that it lacks is found out by that visit.
type geoSplitCache struct {
	mu    sync.RWMutex
	cells map[string]geoCachedSplit
}

type geoCachedSplit struct {
	state geoSplitState
	seen  time.Time
}

func (c *geoSplitCache) get(cell string) geoSplitState {
	c.mu.RLock()
	defer c.mu.RUnlock()
	cached, ok := c.cells[cell]
	if !ok || time.Since(cached.seen) >= geoSplitCacheTTL {
		return geoNotSplit
	}
	return cached.state
}

func (c *geoSplitCache) put(cell string, state geoSplitState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cells == nil {
		c.cells = map[string]geoCachedSplit{}
	}
	c.cells[cell] = geoCachedSplit{state: state, seen: time.Now()}
}
