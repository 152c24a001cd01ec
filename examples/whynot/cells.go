package main

import (
	"context"
	"math/rand/v2"
	"strconv"

	"github.com/gathuni/gathuni/examples/internal/lesson"
	"github.com/gathuni/gathuni/examples/internal/must"
	"github.com/gathuni/gathuni/geo"
)

const radius = 2000 // metres

var twoDrivers = map[string]geo.Point{"Jamal": lesson.Jamal, "Rafiq": lesson.Rafiq}

// crowd scatters drivers evenly over the circle around Trisha.
func crowd() map[string]geo.Point {
	rng := rand.New(rand.NewPCG(1, 0))
	offset := func() float64 { return float64(rng.IntN(40_001)-20_000) / 1e6 }
	drivers := map[string]geo.Point{}
	for len(drivers) < 1000 {
		p := geo.Point{Lat: lesson.Trisha.Lat + offset(), Lng: lesson.Trisha.Lng + offset()}
		if geo.Distance(lesson.Trisha, p) <= radius {
			drivers[strconv.Itoa(len(drivers))] = p
		}
	}
	return drivers
}

// fixedCells looks in the rider's six-character cell, and then in its neighbours
// too. Nine such cells are about 3.4 by 1.8 km, and the circle is 4 km across.
func fixedCells(_ context.Context, say say) {
	own := must.Get(geo.Encode(lesson.Trisha, 6))
	for _, name := range lesson.InCells(twoDrivers, []string{own}) {
		say("one cell, %s, finds %s at %.0f m", own, name, geo.Distance(lesson.Trisha, twoDrivers[name]))
	}
	nine := append(must.Get(geo.Neighbors(own)), own)
	drivers := crowd()
	say("nine cells find %d of the %d drivers within %d m", len(lesson.InCells(drivers, nine)), len(drivers), radius)
}

// cellsForTheRadius asks by distance, and leaves the choice of cells to the index.
func cellsForTheRadius(_ context.Context, say say) {
	nearest := must.Get(lesson.Index(twoDrivers).Nearest(nil, lesson.Trisha, 1, radius))
	say("the index finds %s at %.0f m", nearest[0].ID, nearest[0].Meters)
	drivers := crowd()
	hits := must.Get(lesson.Index(drivers).Within(nil, lesson.Trisha, radius))
	say("the index finds %d of the %d drivers within %d m", len(hits), len(drivers), radius)
}
