package route

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/background"
)

// ErrFull reports one vehicle too many for a [Traffic].
var ErrFull = errors.New("route: too many vehicles")

// Bounds on a [Traffic].
const (
	// DefaultMaxVehicles is the default of [TrafficOptions.MaxVehicles].
	DefaultMaxVehicles = 4_000_000
	// MaxWitnesses is how many vehicles, the latest, set a road's speed.
	MaxWitnesses = 8
	// MaxMatchMeters bounds [TrafficOptions.MatchMeters].
	MaxMatchMeters = 200.0
)

// A Ping is one report from a vehicle.
type Ping struct {
	Vehicle int64
	Point   geo.Point
	At      time.Time
	// Speed is in metres a second, and Heading in degrees clockwise from north,
	// from 0 to 360. Pass NaN for one that is unknown: it is then worked out
	// from the vehicle's earlier pings. Zero means standing still, or north.
	Speed, Heading float64
}

// TrafficOptions configure a [Traffic]. A zero field means its default.
type TrafficOptions struct {
	// Interval is how often [Traffic.Run] applies speeds: 10 seconds by default.
	Interval time.Duration
	// HalfLife is how long a report takes to lose half its effect: 2 minutes by
	// default. After eight of these it is forgotten.
	HalfLife time.Duration
	// MatchMeters is how far from its road a ping may be: 25 by default.
	MatchMeters float64
	// TopSpeed is the speed, in metres a second, past which a report or a move
	// is taken for a fault: 70 by default.
	TopSpeed float64
	// MinVehicles is how many vehicles must agree to take a road below half its
	// default speed, or over a tenth above it: 2 by default, and at most
	// [MaxWitnesses]. Use 1 only for a fleet that is trusted.
	MinVehicles int
	// MaxVehicles limits the vehicles followed at once. A vehicle is forgotten
	// after a few minutes of silence.
	MaxVehicles int
	// Logger gets the failures of [Traffic.Run]. Nil logs nothing.
	Logger *slog.Logger
}

// Traffic turns a fleet's pings into the speeds of a [Graph]. It is safe for
// concurrent use. It replaces all overrides whenever it applies a change, so it
// should be the only caller of [Graph.SetSpeeds].
//
// A ping counts for one direction of the stretch of road that it is on: from
// junction to junction, in pieces of about 500 m if that is longer. The stretch
// takes the median of its latest vehicles, each of which has one vote however
// often it pings. Three pings give the full effect. Speeds stay between a
// twentieth of the default and 1.5 times it, and fade back when reports stop.
//
// A vehicle that stands still says nothing, since it may be parked, until it
// has moved 20 m. So a standstill shows only through the crawl around it.
//
// Memory grows with the vehicles followed and the stretches reported, never
// with the number of pings, whether or not speeds are applied.
type Traffic struct {
	// A ping passes through traffic_fleet.go and traffic_track.go, which find its speed and
	// heading, traffic_match.go, which finds its road, and traffic_votes.go.
	graph     *Graph
	opts      TrafficOptions
	stretches stretches
	fleet     fleet
	votes     [trafficShards]voteShard

	applyMu sync.Mutex
	applied []Speed // the overrides that the graph has

	pings, matched, updates, overrides atomic.Int64
}

// trafficShards is the number of locks over vehicles, and over roads.
const trafficShards = 32

// NewTraffic returns a Traffic for g. It reads each of g's segments.
func NewTraffic(g *Graph, opts *TrafficOptions) (*Traffic, error) {
	o := *cmp.Or(opts, &TrafficOptions{})
	o.Interval = cmp.Or(o.Interval, 10*time.Second)
	o.HalfLife = cmp.Or(o.HalfLife, 2*time.Minute)
	o.MatchMeters = cmp.Or(o.MatchMeters, 25)
	o.TopSpeed = cmp.Or(o.TopSpeed, 70)
	o.MinVehicles = cmp.Or(o.MinVehicles, 2)
	o.MaxVehicles = cmp.Or(o.MaxVehicles, DefaultMaxVehicles)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	switch {
	case g == nil:
		return nil, fmt.Errorf("%w: traffic needs a graph", ErrInvalid)
	case min(o.Interval, o.HalfLife) < time.Millisecond:
		return nil, fmt.Errorf("%w: Interval %v or HalfLife %v is under 1ms", ErrInvalid, o.Interval, o.HalfLife)
	case !(o.MatchMeters > 0 && o.MatchMeters <= MaxMatchMeters):
		return nil, fmt.Errorf("%w: MatchMeters %v is not from 0 to %v", ErrInvalid, o.MatchMeters, MaxMatchMeters)
	case !(o.TopSpeed > 0 && o.TopSpeed <= MaxSpeed):
		return nil, fmt.Errorf("%w: TopSpeed %v is not from 0 to %v", ErrInvalid, o.TopSpeed, MaxSpeed)
	case o.MinVehicles < 1 || o.MinVehicles > MaxWitnesses:
		return nil, fmt.Errorf("%w: MinVehicles %d is not from 1 to %d", ErrInvalid, o.MinVehicles, MaxWitnesses)
	case o.MaxVehicles < 0:
		return nil, fmt.Errorf("%w: MaxVehicles %d is negative", ErrInvalid, o.MaxVehicles)
	}
	t := &Traffic{graph: g, opts: o, stretches: newStretches(g)}
	t.fleet.maxVehicles = int64(o.MaxVehicles)
	for i := range trafficShards {
		t.fleet.shards[i].tracks = map[int64]track{}
		t.votes[i].byRoad = map[directedStretch]votes{}
	}
	return t, nil
}

// Observe takes in a ping, at the cost of at most one [Graph.Nearby]. The graph
// changes at the next [Traffic.Apply].
//
// A ping that tells nothing is not an error: one no newer than the vehicle's
// last, a jump, or one that fits no road or two. A malformed ping, or one over
// [geo.MaxAhead] ahead of the clock, is [ErrInvalid], and one vehicle too many
// is [ErrFull].
func (t *Traffic) Observe(p Ping) error {
	if err := p.validate(); err != nil {
		return err
	}
	move, err := t.fleet.observe(p, t.opts.TopSpeed)
	if err != nil {
		return err
	}
	t.pings.Add(1)
	if move.pings == 0 {
		return nil
	}
	match, ok := t.match(p.Point, move.heading)
	if !ok {
		return nil
	}
	t.matched.Add(1)
	v := vote{vehicle: p.Vehicle, at: p.At.UnixMilli(), ratio: move.speed / match.defaultSpeed, pings: move.pings}
	shard := &t.votes[match.road.stretch%trafficShards]
	shard.mu.Lock()
	defer shard.mu.Unlock()
	shard.byRoad[match.road] = shard.byRoad[match.road].add(v)
	return nil
}

func (p Ping) validate() error {
	if err := validatePoint(p.Point); err != nil {
		return err
	}
	switch {
	case p.Vehicle <= 0:
		return fmt.Errorf("%w: vehicle %d is not positive", ErrInvalid, p.Vehicle)
	case p.At.Unix() <= 0:
		return fmt.Errorf("%w: time %v is not after 1970", ErrInvalid, p.At)
	case time.Until(p.At) > geo.MaxAhead:
		return fmt.Errorf("%w: %w", ErrInvalid, geo.ErrFuture)
	case p.Speed < 0 || p.Speed > MaxSpeed:
		return fmt.Errorf("%w: speed %v is not from 0 to %v", ErrInvalid, p.Speed, MaxSpeed)
	case p.Heading < 0 || p.Heading > 360:
		return fmt.Errorf("%w: heading %v is not from 0 to 360", ErrInvalid, p.Heading)
	}
	return nil
}

// Apply gives the graph the speeds as of now, without stopping its queries.
// Speeds move in steps of 2%, and if none has moved the graph is left alone.
// After an error the old speeds stay, and no report is lost.
func (t *Traffic) Apply(ctx context.Context, now time.Time) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	t.applyMu.Lock()
	defer t.applyMu.Unlock()
	t.fleet.sweep(min(now.UnixMilli(), time.Now().UnixMilli())) // a future time would hold off later sweeps
	var speeds []Speed
	for _, r := range t.currentRatios(now) {
		first, end := t.stretches[r.road.stretch], t.stretches[r.road.stretch+1]
		for id := first; id < end; id++ {
			s := t.graph.defaultSegment(id)
			speed := max(MinSpeed, min(r.ratio*r.road.defaultSpeed(s), MaxSpeed))
			speeds = append(speeds, Speed{Segment: id, Backward: r.road.backward, MetersPerSecond: speed})
		}
	}
	if slices.Equal(speeds, t.applied) {
		return nil
	}
	if err := t.graph.SetSpeeds(ctx, speeds); err != nil {
		return err
	}
	t.applied = speeds
	t.updates.Add(1)
	t.overrides.Store(int64(len(speeds)))
	return nil
}

// Run calls [Traffic.Apply] every Interval until ctx ends, and then returns nil.
func (t *Traffic) Run(ctx context.Context) error {
	background.Loop{
		Interval: t.opts.Interval,
		Work:     func(ctx context.Context) error { return t.Apply(ctx, time.Now()) },
		Failed: func(err error) {
			t.opts.Logger.ErrorContext(ctx, "route: applying live speeds", "error", err)
		},
	}.Run(ctx)
	return nil
}

// TrafficStats is a snapshot of a [Traffic].
type TrafficStats struct {
	Pings     int64 // pings taken in so far
	Matched   int64 // those that gave a speed to a road
	Updates   int64 // times that the graph's speeds were changed
	Vehicles  int   // vehicles being followed
	Overrides int   // directions of segments that are off their default speed
}

// Stats returns the counts so far.
func (t *Traffic) Stats() TrafficStats {
	return TrafficStats{
		Pings:     t.pings.Load(),
		Matched:   t.matched.Load(),
		Updates:   t.updates.Load(),
		Vehicles:  int(t.fleet.size.Load()),
		Overrides: int(t.overrides.Load()),
	}
}
