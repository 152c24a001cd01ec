// Package lesson has the imaginary people and places that the tour, whynot and the
// playground share.
package lesson

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/gathuni/gathuni/examples/internal/must"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/pagination"
	"github.com/gathuni/gathuni/timeline"
)

// Trisha wants a ride in Banani. Jamal is just over the edge of her six-character
// geohash cell, and Rafiq is far off inside it.
var (
	Trisha = geo.Point{Lat: 23.7937, Lng: 90.4043}
	Jamal  = geo.Point{Lat: 23.7940, Lng: 90.4072}
	Rafiq  = geo.Point{Lat: 23.7940, Lng: 90.3960}
)

// Index returns an index of the drivers.
func Index(drivers map[string]geo.Point) *geo.Index[string] {
	index := must.Get(geo.NewIndex[string](nil))
	for name, p := range drivers {
		must.Do(index.Set(name, p, time.Now()))
	}
	return index
}

// InCells returns, in order, the names of the drivers in some geohash cells of one length.
func InCells(drivers map[string]geo.Point, cells []string) (names []string) {
	for name, p := range drivers {
		if slices.Contains(cells, must.Get(geo.Encode(p, len(cells[0])))) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// The authors on match night. Taosif is the celebrity.
const (
	Taosif int64 = iota + 1
	Rumana
)

// Reader follows every author, and has the highest id, so a fan-out reaches her last.
const Reader int64 = 1 << 40

// Follows returns a graph in which each author has the given number of followers,
// [Reader] among them.
func Follows(ctx context.Context, followers map[int64]int) *timeline.MemoryFollows {
	follows := timeline.NewMemoryFollows()
	for author, n := range followers {
		for i := range int64(n) {
			must.Do(follows.Follow(ctx, Reader-i, author))
		}
	}
	return follows
}

// Pager returns a pager of post ids, whose cursors a new secret seals.
func Pager(pageSize int) *pagination.Pager[int, int] {
	secret := []byte(rand.Text() + rand.Text())
	return must.Get(pagination.New(secret, func(id int) int { return id }, &pagination.Options{DefaultLimit: pageSize}))
}

// NewestFirst serves a [Pager] from ids in descending order.
func NewestFirst(posts []int) pagination.Fetch[int, int] {
	return pagination.Slice(posts, func(post, key int) int { return cmp.Compare(key, post) })
}
