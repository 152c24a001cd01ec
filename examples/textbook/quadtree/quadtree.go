// Package quadtree finds nearby drivers with cells that fit the crowd. A cell that gets too
// full splits into four, and a search skips each cell that is too far away to matter.
//
// It covers the Earth. Cells never merge, so it keeps the memory of every crowd that it has seen.
//
// The real package, gathuni/quadtree, merges cells, refuses late pings, forgets drivers who
// fall silent and lets many goroutines move them at once. It is about 20 times as fast on a
// mix of moves and searches.
package quadtree

import (
	"math"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/gathuni/gathuni/geo"
)

const (
	capacity = 16
	maxDepth = 24 // or drivers on one spot would split their cell for ever
)

type hit = geo.Hit[uint64]

// A cell has either points or four children.
type cell struct {
	box      geo.Box
	depth    int
	points   map[uint64]geo.Point
	children []*cell // south-west, south-east, north-west, north-east
}

// A Tree is an index of drivers.
type Tree struct {
	mu     sync.RWMutex
	root   *cell
	leaves map[uint64]*cell // by driver
}

// New returns an empty tree.
func New() *Tree {
	earth := geo.Box{South: -90, West: -180, North: 90, East: 180}
	return &Tree{root: &cell{box: earth, points: map[uint64]geo.Point{}}, leaves: map[uint64]*cell{}}
}

// Set adds a driver at p, or moves them there.
func (t *Tree) Set(id uint64, p geo.Point, _ time.Time) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if leaf, known := t.leaves[id]; known {
		delete(leaf.points, id)
	}
	t.insert(t.root, id, p)
	return nil
}

func (t *Tree) insert(c *cell, id uint64, p geo.Point) {
	for c.children != nil {
		c = c.children[c.quarter(p)]
	}
	c.points[id], t.leaves[id] = p, c
	if len(c.points) <= capacity || c.depth == maxDepth {
		return
	}
	mid := c.box.Center()
	for _, lat := range [][2]float64{{c.box.South, mid.Lat}, {mid.Lat, c.box.North}} {
		for _, lng := range [][2]float64{{c.box.West, mid.Lng}, {mid.Lng, c.box.East}} {
			box := geo.Box{South: lat[0], North: lat[1], West: lng[0], East: lng[1]}
			c.children = append(c.children, &cell{box: box, depth: c.depth + 1, points: map[uint64]geo.Point{}})
		}
	}
	for id, p := range c.points {
		t.insert(c, id, p)
	}
	c.points = nil
}

// quarter returns the index of the child on p's side of the centre.
func (c *cell) quarter(p geo.Point) (i int) {
	if p.Lng >= c.box.Center().Lng {
		i++
	}
	if p.Lat >= c.box.Center().Lat {
		i += 2
	}
	return i
}

// Nearest returns the k nearest drivers within meters of p, in dst, which is empty.
func (t *Tree) Nearest(dst []hit, p geo.Point, k int, meters float64) ([]hit, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.root.search(dst, p, k, meters), nil
}

// Within is Nearest with no limit on the number.
func (t *Tree) Within(dst []hit, p geo.Point, meters float64) ([]hit, error) {
	return t.Nearest(dst, p, math.MaxInt, meters)
}

// search adds c's drivers to best, which it keeps in order and at most k long.
func (c *cell) search(best []hit, p geo.Point, k int, meters float64) []hit {
	if len(best) == k {
		meters = best[k-1].Meters // only a nearer driver can get in now
	}
	if c.box.Distance(p) > meters {
		return best
	}
	for id, at := range c.points {
		if d := geo.Distance(p, at); d <= meters {
			i := sort.Search(len(best), func(i int) bool { return best[i].Meters > d })
			best = slices.Insert(best, i, hit{ID: id, Point: at, Meters: d})[:min(len(best)+1, k)]
		}
	}
	for i := range c.children { // p's own quarter first, so that the others may be skipped
		best = c.children[(c.quarter(p)+i)%4].search(best, p, k, meters)
	}
	return best
}
