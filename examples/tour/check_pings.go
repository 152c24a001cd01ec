package main

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"github.com/gathuni/gathuni/bench/workload"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/quadtree"
)

const (
	searchSample = 1000 // searches checked in each index
	// slackMeters allows for the indexes keeping positions to 1e-7 degree.
	slackMeters = 0.02
)

// checkPings replays pings in file order into both indexes. Each must refuse the
// same late pings as a linear scan does, and find the same ten nearest.
func checkPings(ctx context.Context, out printer, r io.Reader) (mismatches int, err error) {
	pings, err := workload.ReadPings(ctx, r)
	if err != nil {
		return 0, err
	}
	vehicles := map[string]bool{}
	for _, ping := range pings {
		vehicles[ping.ID] = true
	}
	out.title("Pings")
	out.line("read %d pings of %d vehicles", len(pings), len(vehicles))

	cells, errCells := geo.NewIndex[string](nil)
	tree, errTree := quadtree.New[string](nil)
	if err := errors.Join(errCells, errTree); err != nil {
		return 0, err
	}
	inCells, err := replay(ctx, out, "geo", cells.Store(), pings)
	if err != nil {
		return 0, err
	}
	inTree, err := replay(ctx, out, "quadtree", tree.Store(), pings)
	return inCells + inTree, err
}

func replay(
	ctx context.Context, out printer, name string, index geo.Store[string], pings []workload.Ping,
) (mismatches int, err error) {
	var (
		twin                   = scan{}
		setting, searching     time.Duration
		late, future, searches int
		hits                   []geo.Hit[string]
	)
	searchEvery := len(pings)/searchSample + 1
	for i, ping := range pings {
		start := time.Now()
		err := index.Set(ctx, ping.ID, ping.Point, ping.At)
		setting += time.Since(start)
		switch {
		case errors.Is(err, geo.ErrFuture):
			future++
			continue
		case errors.Is(err, geo.ErrStale):
			late++
		case err != nil:
			return 0, err
		}
		accepted := err == nil
		if twin.set(ping) != accepted {
			mismatches++
		}
		if i%searchEvery != 0 {
			continue
		}
		start = time.Now()
		hits, err = index.Search(ctx, hits[:0], geo.Query[string]{Center: ping.Point, K: 10, Meters: math.Inf(1)})
		if err != nil {
			return 0, err
		}
		searching += time.Since(start)
		searches++
		if !twin.agrees(hits, ping.Point, 10) {
			mismatches++
		}
	}
	out.rate(name+": pings", len(pings), setting)
	out.rate(name+": nearest-10 searches", searches, searching)
	out.line("%s: refused %d late or repeated pings, and %d from the future", name, late, future)
	return mismatches, nil
}

// scan keeps each vehicle's latest ping and measures the distance to all.
type scan map[string]workload.Ping

func (s scan) set(ping workload.Ping) bool {
	if last, known := s[ping.ID]; known && ping.At.UnixMilli() <= last.At.UnixMilli() {
		return false
	}
	s[ping.ID] = ping
	return true
}

// agrees compares distances rather than ids, since vehicles can tie.
func (s scan) agrees(hits []geo.Hit[string], center geo.Point, k int) bool {
	var nearest []float64
	for _, ping := range s {
		nearest = append(nearest, geo.Distance(center, ping.Point))
	}
	slices.Sort(nearest)
	seen := map[string]bool{}
	return slices.EqualFunc(hits, nearest[:min(k, len(nearest))], func(hit geo.Hit[string], meters float64) bool {
		repeat := seen[hit.ID]
		seen[hit.ID] = true
		rightDistance := math.Abs(hit.Meters-meters) <= slackMeters
		rightPlace := geo.Distance(hit.Point, s[hit.ID].Point) <= slackMeters
		return !repeat && rightDistance && rightPlace
	})
}
