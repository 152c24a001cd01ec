package main

import (
	"math"
	"slices"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
)

// The layer of speeds reaches this far, and has at most this many of the nearest segments.
const (
	maxSpeedsMeters   = 3000
	maxSpeedsSegments = 20_000
)

type speedShape struct {
	Points [][2]float64 `json:"points"`
	Kmh    float64      `json:"kmh"`
	Ratio  float64      `json:"ratio"`
}

// appendSpeeds appends the roads around center. The graph numbers a road's segments in
// order, so those that follow each other at one speed make one line.
func appendSpeeds(lines []speedShape, graph *route.Graph, center geo.Point, meters float64) ([]speedShape, error) {
	near, err := graph.Nearby(nil, center, min(meters, maxSpeedsMeters))
	near = near[:min(len(near), maxSpeedsSegments)]
	slices.SortFunc(near, func(a, b route.Snap) int { return a.Segment - b.Segment })
	var last route.Segment
	for _, snap := range near {
		road, _ := graph.Segment(snap.Segment)
		kmh, ratio := worseDirection(road)
		if i := len(lines) - 1; i >= 0 && road.From == last.To && lines[i].Kmh == kmh && lines[i].Ratio == ratio {
			lines[i].Points = append(lines[i].Points, pairs(road.To)...)
		} else {
			lines = append(lines, speedShape{pairs(road.From, road.To), kmh, ratio})
		}
		last = road
	}
	return lines, err
}

// worseDirection returns the speed of the direction that is most held up, and its
// ratio to the usual speed.
func worseDirection(road route.Segment) (kmh, ratio float64) {
	speed, usual := road.Forward, road.DefaultForward
	if usual == 0 || road.Backward*usual < speed*road.DefaultBackward {
		speed, usual = road.Backward, road.DefaultBackward
	}
	return math.Round(speed * 3.6), rounded(speed/max(usual, route.MinSpeed), 100)
}
