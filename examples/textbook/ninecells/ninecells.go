// Package ninecells finds nearby drivers by geohash. A geohash names a cell of the map, and
// each further character names one of 32 smaller cells inside it. If cells are wider than
// the radius, the rider's cell and its eight neighbours hold the whole circle.
//
// It works in a city: away from the poles, and with a radius of up to 30 km.
//
// The real index, gathuni/geo.Index, covers the Earth, refuses late pings and forgets drivers
// who fall silent. It files each driver once, in a sorted tree where every cell is a range,
// and is nearly three times as fast on a mix of moves and searches.
package ninecells

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/gathuni/gathuni/geo"
)

// At the equator, a cell of 3 characters is 156 km wide, and one of 7 is 153 m.
const shortest, longest = 3, 7

type hit = geo.Hit[uint64]

// An Index files each driver under every prefix of their geohash.
type Index struct {
	mu     sync.RWMutex
	hashes map[uint64]string               // by driver
	cells  map[string]map[uint64]geo.Point // by geohash, and then by driver
}

// New returns an empty index.
func New() *Index {
	return &Index{hashes: map[uint64]string{}, cells: map[string]map[uint64]geo.Point{}}
}

// Set adds a driver at p, or moves them there.
func (x *Index) Set(id uint64, p geo.Point, _ time.Time) error {
	hash, err := geo.Encode(p, longest)
	if err != nil {
		return err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	old, known := x.hashes[id]
	for n := shortest; n <= longest; n++ {
		if known {
			delete(x.cells[old[:n]], id)
		}
		if x.cells[hash[:n]] == nil {
			x.cells[hash[:n]] = map[uint64]geo.Point{}
		}
		x.cells[hash[:n]][id] = p
	}
	x.hashes[id] = hash
	return nil
}

// Within appends to dst every driver within meters of p.
func (x *Index) Within(dst []hit, p geo.Point, meters float64) ([]hit, error) {
	hash, err := geo.Encode(p, longest)
	if err != nil {
		return dst, err
	}
	for len(hash) > shortest && side(hash, p.Lat) < meters {
		hash = hash[:len(hash)-1]
	}
	neighbors, _ := geo.Neighbors(hash) // the hash is valid
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, cell := range append(neighbors, hash) {
		for id, at := range x.cells[cell] {
			if d := geo.Distance(p, at); d <= meters { // the cells hold more than the circle
				dst = append(dst, hit{ID: id, Point: at, Meters: d})
			}
		}
	}
	return dst, nil
}

// side returns a little under the shorter side of a cell, in metres. Cells narrow towards the poles.
func side(hash string, lat float64) float64 {
	box, _ := geo.Decode(hash) // the hash is valid
	height := geo.Distance(geo.Point{Lat: box.South}, geo.Point{Lat: box.North})
	width := geo.Distance(geo.Point{Lat: lat, Lng: box.West}, geo.Point{Lat: lat, Lng: box.East})
	return 0.99 * min(height, width)
}

// Nearest returns the k nearest drivers within meters of p, in dst, which is empty. It doubles
// a small circle until that holds enough.
func (x *Index) Nearest(dst []hit, p geo.Point, k int, meters float64) ([]hit, error) {
	for radius := 100.0; ; radius *= 2 {
		hits, err := x.Within(dst, p, min(radius, meters))
		if err != nil || len(hits) >= k || radius >= meters {
			slices.SortFunc(hits, func(a, b hit) int { return cmp.Compare(a.Meters, b.Meters) })
			return hits[:min(k, len(hits))], err
		}
	}
}
