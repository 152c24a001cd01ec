//go:build unix

// Osrm is gathuni's side of compare.py, which starts it with the path of a map. It answers
// each line of JSON on its standard input with one of its own, and times its work by the
// processor time of the whole process, garbage collection included.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/gathuni/gathuni/adapters/osmfile"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
)

type request struct {
	Work     string
	From, To []geo.Point
	Count    int // how many times to do the work, or how many points to draw
}

type answer struct {
	Seconds   float64     // of processor time, for the work done once
	Points    []geo.Point `json:",omitempty"`
	Durations []float64   `json:",omitempty"` // in seconds; negative if there is no route
}

type worker struct {
	path   string
	graph  *route.Graph
	roads  []route.Segment // the public ones
	random *rand.Rand
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: run compare.py")
	}
	runtime.GOMAXPROCS(1)
	w := worker{path: os.Args[1], random: rand.New(rand.NewPCG(1, 1))}
	if err := w.serve(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func (w *worker) serve(ctx context.Context) error {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var r request
		err := in.Decode(&r)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		a, err := w.do(ctx, r)
		if err != nil {
			return err
		}
		if err := out.Encode(a); err != nil {
			return err
		}
	}
}

func (w *worker) do(ctx context.Context, r request) (a answer, err error) {
	switch r.Work {
	case "load":
		w.graph, w.roads = nil, nil
		a.Seconds, err = timed(1, func() error { return w.load(ctx) })
		if err == nil {
			w.roads = slices.DeleteFunc(slices.Collect(w.graph.Segments()), func(s route.Segment) bool { return s.Local })
		}
	case "points":
		for range r.Count {
			s := w.randomRoad()
			a.Points = append(a.Points, geo.Point{Lat: (s.From.Lat + s.To.Lat) / 2, Lng: (s.From.Lng + s.To.Lng) / 2})
		}
	case "routes":
		a.Durations = make([]float64, len(r.From))
		a.Seconds, err = timed(r.Count, func() error { return w.routes(r, a.Durations) })
	case "matrix":
		a.Seconds, err = timed(r.Count, func() error {
			_, err := w.graph.Matrix(ctx, r.From, r.To)
			return err
		})
	case "all speeds":
		a.Seconds, err = w.timeSpeeds(ctx, r.Count, func() (speeds []route.Speed) {
			for _, s := range w.roads {
				speeds = w.appendJam(speeds, s)
			}
			return speeds
		})
	case "one speed":
		a.Seconds, err = w.timeSpeeds(ctx, r.Count, func() []route.Speed { return w.appendJam(nil, w.randomRoad()) })
	default:
		err = fmt.Errorf("unknown work %q", r.Work)
	}
	return a, err
}

// load goes from the file to a first route.
func (w *worker) load(ctx context.Context) (err error) {
	w.graph, err = osmfile.Load(ctx, w.path)
	if err != nil {
		return err
	}
	s, _ := w.graph.Segment(0)
	return w.routes(request{From: []geo.Point{s.From}, To: []geo.Point{s.To}}, make([]float64, 1))
}

func (w *worker) routes(r request, durations []float64) error {
	for i := range r.From {
		found, err := w.graph.Fastest(r.From[i], r.To[i])
		durations[i] = found.Duration.Seconds()
		if errors.Is(err, route.ErrNoRoute) {
			durations[i] = -1
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) randomRoad() route.Segment { return w.roads[w.random.IntN(len(w.roads))] }

// appendJam appends a lower speed for each open direction of a segment.
func (w *worker) appendJam(speeds []route.Speed, s route.Segment) []route.Speed {
	for dir, speed := range [...]float64{s.DefaultForward, s.DefaultBackward} {
		if speed > 0 {
			slower := max(speed*(0.3+0.6*w.random.Float64()), route.MinSpeed)
			speeds = append(speeds, route.Speed{Segment: s.ID, Backward: dir == 1, MetersPerSecond: slower})
		}
	}
	return speeds
}

// timeSpeeds times a series of changes, each of which replaces the one before.
func (w *worker) timeSpeeds(ctx context.Context, count int, draw func() []route.Speed) (float64, error) {
	changes := make([][]route.Speed, count)
	for i := range changes {
		changes[i] = draw()
	}
	next := 0
	seconds, err := timed(count, func() error {
		next++
		return w.graph.SetSpeeds(ctx, changes[next-1])
	})
	// Twice, so that the next work does not pay for undoing this in the graph's spare costs.
	return seconds, errors.Join(err, w.graph.SetSpeeds(ctx, nil), w.graph.SetSpeeds(ctx, nil))
}

// timed does some work count times, and returns the mean processor seconds.
func timed(count int, work func() error) (float64, error) {
	var before, after syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &before); err != nil {
		return 0, err
	}
	for range count {
		if err := work(); err != nil {
			return 0, err
		}
	}
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &after)
	used := after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano()
	return time.Duration(used).Seconds() / float64(count), err
}
