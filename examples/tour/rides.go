package main

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/gathuni/gathuni/bench/workload"
	"github.com/gathuni/gathuni/examples/internal/lesson"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/quadtree"
	"github.com/gathuni/gathuni/tripfsm"
)

var rideScenes = []func(context.Context, printer) error{acrossTheBorder, crowdedCity, acceptRacesCancel}

func acrossTheBorder(_ context.Context, out printer) error {
	out.scene("geo: the nearest driver is in the next cell")
	drivers := lesson.Index(map[string]geo.Point{"Jamal": lesson.Jamal, "Rafiq": lesson.Rafiq})
	cell, err := geo.Encode(lesson.Trisha, 6)
	if err != nil {
		return err
	}
	out.line("Trisha is in %s.", cell)
	hits, err := drivers.Nearest(nil, lesson.Trisha, 10, 2000)
	if err != nil {
		return err
	}
	for _, hit := range hits {
		if cell, err = geo.Encode(hit.Point, 6); err != nil {
			return err
		}
		out.line("%s is in %s, %.1f m away.", hit.ID, cell, hit.Meters)
	}
	for _, meters := range []float64{500, 2000} {
		cells, err := geo.NineCells(lesson.Trisha, meters)
		if err != nil {
			return err
		}
		out.line("%5.0f m needs the cells %v", meters, cells)
	}
	out.line("A ping that arrives late: %v", drivers.Set("Jamal", lesson.Rafiq, time.Now().Add(-4*time.Second)))
	return nil
}

func crowdedCity(_ context.Context, out printer) error {
	out.scene("quadtree: cells split where 100,000 generated drivers crowd")
	fleet, errFleet := workload.NewFleet(1, 100_000)
	tree, errTree := quadtree.New[int](nil)
	if err := errors.Join(errFleet, errTree); err != nil {
		return err
	}
	now := time.Now()
	for driver := range fleet.Len() {
		if err := tree.Set(driver, fleet.Point(driver), now); err != nil {
			return err
		}
	}
	outskirts := geo.Point{Lat: 23.88, Lng: 90.49}
	for _, place := range []struct {
		name string
		at   geo.Point
	}{{"Banani", lesson.Trisha}, {"The outskirts", outskirts}} {
		hits, err := tree.Nearest(nil, place.at, 10, math.Inf(1))
		if err != nil {
			return err
		}
		for _, leaf := range tree.Leaves(nil) {
			if b := leaf.Bounds; b.Contains(place.at) {
				height := geo.Distance(geo.Point{Lat: b.South}, geo.Point{Lat: b.North})
				out.line("%s: a leaf %.0f m tall holds %d drivers, and ten are within %.0f m.",
					place.name, height, leaf.Count, hits[9].Meters)
			}
		}
	}
	return nil
}

func acceptRacesCancel(ctx context.Context, out printer) error {
	out.scene("tripfsm: Rafiq accepts just as Trisha cancels, 1,000 times")
	store, err := tripfsm.NewMemoryStore(nil)
	if err != nil {
		return err
	}
	trips, err := tripfsm.New(store, nil)
	if err != nil {
		return err
	}
	const rider, driver = 1, 2
	var accepted, refused, cancelled int
	var refusal error
	for id := int64(1); id <= 1000; id++ {
		trip, err := trips.Request(ctx, tripfsm.Request{TripID: id, RiderID: rider, Pickup: lesson.Trisha, Dropoff: lesson.Jamal})
		if err != nil {
			return err
		}
		if _, err := trips.Offer(ctx, trip, driver, 15*time.Second, ""); err != nil {
			return err
		}

		var errAccept, errCancel error
		taps := []func(){
			func() { _, errAccept = trips.Accept(ctx, id, driver) },
			func() { trip, errCancel = trips.Cancel(ctx, id, rider) },
		}
		var race sync.WaitGroup
		if id%2 == 1 { // give each the head start in turn
			slices.Reverse(taps)
		}
		for _, tap := range taps {
			race.Go(tap)
		}
		race.Wait()

		switch {
		case errCancel != nil:
			return errCancel
		case errAccept == nil:
			accepted++
		case errors.Is(errAccept, tripfsm.ErrConflict):
			refused++
			refusal = errAccept
		default:
			return errAccept
		}
		if trip.State == tripfsm.Cancelled {
			cancelled++
		}
	}
	out.line("%d times the accept came first, and the cancel then freed him.", accepted)
	out.line("%d times he was told: %v", refused, refusal)
	out.line("%d trips ended %v.", cancelled, tripfsm.Cancelled)
	return nil
}
