package scene

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/gathuni/gathuni/examples/internal/lesson"
	"github.com/gathuni/gathuni/examples/internal/must"
	"github.com/gathuni/gathuni/geo"
)

// The choices of the control "cells".
const (
	oneCell = iota
	nineCells
	exactCover
)

var geohashScene = Scene{
	Name:     "geohash",
	Controls: []Control{live(choice("cells", 3)), live(slider("radius", 200, 1600, 50, 900)), live(slider("chars", 5, 7, 1, 6))},
	start:    startGeohash,
}

var banani = mapAround(lesson.Trisha, 5000)

type geohash struct {
	*stage
	rider   geo.Point
	drivers map[string]geo.Point
	index   *geo.Index[string] // knows the right answer
}

func startGeohash(st *stage) model {
	s := &geohash{stage: st, rider: lesson.Trisha, drivers: map[string]geo.Point{"jamal": lesson.Jamal, "rafiq": lesson.Rafiq}}
	// The others keep out of Trisha's cell, and farther from her than Jamal.
	rng, home := rand.New(rand.NewPCG(7, 0)), must.Get(geo.Decode(must.Get(geo.Encode(lesson.Trisha, 6))))
	for len(s.drivers) < 170 {
		p := banani.point(rng.Float64()*MapSize, rng.Float64()*MapSize)
		if home.Distance(p) > 80 && geo.Distance(p, lesson.Trisha) > 560 {
			s.drivers[strconv.Itoa(len(s.drivers))] = p
		}
	}
	s.index = lesson.Index(s.drivers)
	s.onChange(Action{})
	return s
}

// ownCell is the obvious way: look where the rider is.
func (s *geohash) ownCell(chars int) []string {
	s.show()
	return []string{must.Get(geo.Encode(s.rider, chars))}
}

// withNeighbors is the usual repair. It ignores the radius.
func (s *geohash) withNeighbors(chars int) []string {
	s.show()
	own := must.Get(geo.Encode(s.rider, chars))
	return append(must.Get(geo.Neighbors(own)), own)
}

// cover returns every cell that the circle touches.
func (s *geohash) cover(chars int) []string {
	s.show()
	return must.Get(geo.Cover(s.rider, s.radius(), chars))
}

// search measures the drivers in the cells, and keeps
// those in the circle. The index gives the right answer.
func (s *geohash) search(cells []string) (r searchResult) {
	s.show()
	r.measured = lesson.InCells(s.drivers, cells)
	for _, name := range r.measured {
		if geo.Distance(s.rider, s.drivers[name]) <= s.radius() {
			r.found = append(r.found, name)
		}
	}
	r.want = must.Get(s.index.Nearest(nil, s.rider,
		len(s.drivers), s.radius()))
	return r
}

type searchResult struct {
	measured, found []string
	want            []geo.Hit[string] // nearest first
}

func (s *geohash) radius() float64 { return float64(s.setting("radius")) }

func (s *geohash) cells() []string {
	methods := [...]func(int) []string{oneCell: s.ownCell, nineCells: s.withNeighbors, exactCover: s.cover}
	return methods[s.setting("cells")](s.setting("chars"))
}

func (s *geohash) story() []beat {
	const middle = MapSize / 2
	return []beat{
		onMap("rider", 0, middle+110, middle), onMap("rider", 0, middle, middle),
		once("cells", nineCells), once("radius", 1500), once("cells", exactCover), once("chars", 7),
	}
}

func (s *geohash) handlers() map[string]handler {
	return map[string]handler{"rider": {do: s.onRider}, "cells": {do: s.onChange}, "radius": {do: s.onChange}, "chars": {do: s.onChange}}
}

func (s *geohash) onRider(a Action) {
	s.rider = banani.pointOf(a)
	s.onChange(a)
}

func (s *geohash) onChange(Action) {
	if !s.recording {
		return // a search changes nothing, so only the last one matters
	}
	cells := s.cells()
	r := s.search(cells)
	switch s.setting("cells") {
	case oneCell:
		s.say(plain, "one", cells[0])
	case nineCells:
		s.say(plain, "nine", s.radius())
	default:
		s.say(plain, "cover", len(cells), len(r.measured))
	}
	switch {
	case len(r.want) == 0:
		s.say(plain, "nobody")
	case len(r.found) == len(r.want):
		s.say(good, "all", len(r.want))
	case slices.Contains(r.found, r.want[0].ID):
		s.say(bad, "missed", len(r.want)-len(r.found), len(r.want))
	default:
		s.say(bad, "missedNearest", len(r.want)-len(r.found), len(r.want), math.Round(r.want[0].Meters))
	}
}

type geohashView struct {
	Rider                   spot
	UnitsPerMeter           float64
	Own                     namedCell
	Cells                   []namedCell
	Drivers                 []driver
	Measured, Found, Missed int
}

type namedCell struct {
	rect
	Hash string
}

type driver struct {
	spot
	Name string
	// Fate is "found", "missed", "measured" for one outside the circle, or "skipped".
	Fate string
}

func (s *geohash) view() any {
	named := func(hash string) namedCell { return namedCell{banani.rect(must.Get(geo.Decode(hash))), hash} }
	cells := s.cells()
	r := s.search(cells)
	v := geohashView{
		Rider: banani.spot(s.rider), UnitsPerMeter: banani.unitsPerMeter().Y, Own: named(s.ownCell(s.setting("chars"))[0]),
		Measured: len(r.measured), Found: len(r.found), Missed: len(r.want) - len(r.found),
	}
	for _, hash := range cells {
		v.Cells = append(v.Cells, named(hash))
	}
	for _, name := range slices.Sorted(maps.Keys(s.drivers)) {
		fate := "skipped"
		switch {
		case slices.Contains(r.found, name):
			fate = "found"
		case slices.Contains(r.measured, name):
			fate = "measured"
		case slices.ContainsFunc(r.want, func(h geo.Hit[string]) bool { return h.ID == name }):
			fate = "missed"
		}
		v.Drivers = append(v.Drivers, driver{banani.spot(s.drivers[name]), name, fate})
	}
	return v
}
