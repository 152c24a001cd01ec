package main

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/geo"
)

const (
	maxLayerCars   = 500
	maxLayerShapes = 5000
	// nineCellsMeters is the search whose cells the page shows.
	nineCellsMeters = 500
	layerNames      = "cars,cells,leaves,surge,speeds"
)

type (
	box struct {
		South float64 `json:"south"`
		West  float64 `json:"west"`
		North float64 `json:"north"`
		East  float64 `json:"east"`
	}
	carShape struct {
		place
		Key  string `json:"key,omitzero"`
		Busy bool   `json:"busy,omitzero"`
	}
	cellShape struct {
		Hash string `json:"hash"`
		box
	}
	leafShape struct {
		box
		Count int `json:"count"`
	}
	surgeShape struct {
		cellShape
		Surge    float64 `json:"surge"`
		Requests int     `json:"requests"`
		Drivers  int     `json:"drivers"`
	}
)

// layers is what the page draws over the roads. One that was not asked for is empty.
type layers struct {
	Cars   []carShape   `json:"cars"`
	Cells  []cellShape  `json:"cells"`
	Leaves []leafShape  `json:"leaves"`
	Surge  []surgeShape `json:"surge"`
	Speeds []speedShape `json:"speeds"`
	Rain   bool         `json:"rain"`
}

func (s *service) getLayers(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	center, meters, err := readCircle(query)
	if err != nil {
		return err
	}
	l := layers{[]carShape{}, []cellShape{}, []leafShape{}, []surgeShape{}, []speedShape{}, s.raining()}
	names := strings.Split(cmp.Or(query.Get("show"), layerNames), ",")
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		switch name {
		case "cars":
			l.Cars, err = s.appendCars(r.Context(), l.Cars, center, meters)
		case "cells":
			l.Cells, err = appendCells(l.Cells, center)
		case "leaves":
			l.Leaves, err = s.appendLeaves(l.Leaves, center, meters)
		case "surge":
			l.Surge = s.appendSurge(l.Surge, center, meters)
		case "speeds":
			l.Speeds, err = appendSpeeds(l.Speeds, s.city.Graph, center, meters)
		default:
			err = badRequest("show must list some of %s", layerNames)
		}
		if err != nil {
			return err
		}
	}
	return web.WriteJSON(w, http.StatusOK, l)
}

// appendCars appends the free drivers and, with -demo, all the simulated cars.
func (s *service) appendCars(ctx context.Context, cars []carShape, center geo.Point, meters float64) (_ []carShape, err error) {
	var hits []geo.Hit[int64]
	if s.fleet == nil {
		hits, err = s.freeCars(ctx, center, meters, maxLayerCars)
	} else {
		simulated := map[int64]bool{}
		for _, car := range s.fleet.Cars() {
			simulated[car.Driver] = true
			if len(cars) < maxLayerShapes && geo.Distance(center, car.Point) <= meters {
				cars = append(cars, carShape{place(car.Point), car.Key, car.Busy})
			}
		}
		isReal := func(id int64) bool { return !simulated[id] && s.busy.free(id) }
		hits, err = s.drivers.Search(ctx, nil, geo.Query[int64]{Center: center, Meters: meters, K: maxLayerCars, Filter: isReal})
	}
	for _, hit := range hits {
		cars = append(cars, carShape{place: place(hit.Point)})
	}
	return cars, err
}

func shapeOf(hash string) cellShape {
	bounds, _ := geo.Decode(hash) // the library made the hash
	return cellShape{hash, box(bounds)}
}

func appendCells(cells []cellShape, center geo.Point) ([]cellShape, error) {
	hashes, err := geo.NineCells(center, nineCellsMeters)
	for _, hash := range hashes {
		cells = append(cells, shapeOf(hash))
	}
	return cells, err
}

func (s *service) appendLeaves(shapes []leafShape, center geo.Point, meters float64) ([]leafShape, error) {
	if s.tree == nil {
		return shapes, nil
	}
	height := meters / geo.EarthRadius * 180 / math.Pi
	width := height / math.Cos(center.Lat*math.Pi/180)
	leaves, err := s.tree.LeavesIn(nil, geo.Box{
		South: max(center.Lat-height, -90), North: min(center.Lat+height, 90),
		West: max(center.Lng-width, -180), East: min(center.Lng+width, 180),
	})
	for _, leaf := range leaves[:min(len(leaves), maxLayerShapes)] {
		shapes = append(shapes, leafShape{box(leaf.Bounds), leaf.Count})
	}
	return shapes, err
}

func (s *service) appendSurge(shapes []surgeShape, center geo.Point, meters float64) []surgeShape {
	for _, c := range s.surge.Cells() {
		if shape := shapeOf(c.Hash); len(shapes) < maxLayerShapes && geo.Box(shape.box).Distance(center) <= meters {
			shapes = append(shapes, surgeShape{shape, c.Multiplier.Float(), c.Requests, c.Drivers})
		}
	}
	return shapes
}
