package sim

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

	"github.com/gathuni/gathuni/examples/services/rides/city"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
	"github.com/gathuni/gathuni/tripfsm"
)

// Limits on [Options].
const (
	MaxDrivers = tripfsm.MaxBatch
	MaxSpeed   = 1000
)

// callTimeout bounds each call to the backend.
const callTimeout = 5 * time.Second

// ErrInvalid reports a bad setting.
var ErrInvalid = errors.New("sim: invalid argument")

// Backend is the service as its users see it. It is safe for concurrent use.
type Backend interface {
	// Account finds or makes the generated user with this name, and returns the
	// id. The role is "driver" or "rider".
	Account(ctx context.Context, name, role, carNo string) (int64, error)
	// Ping reports the position of the driver p.Vehicle.
	Ping(ctx context.Context, p route.Ping) error
	// Request asks for a trip at the current fare. Its error wraps the machine's.
	Request(ctx context.Context, rider int64, pickup, dropoff geo.Point) (tripfsm.Trip, error)
	// Demand counts a request at a place towards surge, with no trip.
	Demand(ctx context.Context, at geo.Point) error
	// Act takes a rider's or driver's action. Its error wraps the machine's.
	Act(ctx context.Context, user, trip int64, a tripfsm.Action) (tripfsm.Trip, error)
	// Trips returns the machine, which the fleet only reads.
	Trips() *tripfsm.Machine
}

// Options configures a [Fleet]. A zero field means its default.
type Options struct {
	// Drivers is the number of cars: 40 by default.
	Drivers int
	// Speed is how many times faster than life the cars move: 1 by default. Pings
	// still report lifelike speeds.
	Speed float64
	// Logger gets failures as warnings. Nil logs nothing.
	Logger *slog.Logger
}

// Validate returns an error wrapping [ErrInvalid] for a setting out of range.
func (o Options) Validate() error {
	if o.Drivers < 0 || o.Drivers > MaxDrivers {
		return fmt.Errorf("%w: %d drivers is outside 0 to %d", ErrInvalid, o.Drivers, MaxDrivers)
	}
	if o.Speed != 0 && !(o.Speed >= 0.01 && o.Speed <= MaxSpeed) {
		return fmt.Errorf("%w: speed %v is outside 0.01 to %d", ErrInvalid, o.Speed, MaxSpeed)
	}
	return nil
}

// A Car is a simulated car at one moment.
type Car struct {
	// Key tells the fleet's cars apart for those who must not learn the driver's id.
	Key    string
	Driver int64
	Point  geo.Point
	// Busy reports whether the car has a trip.
	Busy bool
}

// A Fleet is the generated drivers and riders of one map. It is safe for
// concurrent use.
type Fleet struct {
	city    *city.Map
	backend Backend
	opts    Options

	rain atomic.Bool
	cars atomic.Pointer[[]Car]
}

// New returns a fleet that does nothing until [Fleet.Run].
func New(m *city.Map, b Backend, opts Options) *Fleet {
	opts.Drivers = cmp.Or(opts.Drivers, 40)
	opts.Speed = cmp.Or(opts.Speed, 1)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	f := &Fleet{city: m, backend: b, opts: opts}
	f.cars.Store(new([]Car))
	return f
}

// Run simulates until ctx ends, and then returns nil. It returns [ErrInvalid] at
// once for a bad setting. Call it once.
func (f *Fleet) Run(ctx context.Context) error {
	if f.city == nil || f.backend == nil {
		return fmt.Errorf("%w: the map and the backend must not be nil", ErrInvalid)
	}
	if err := f.opts.Validate(); err != nil {
		return err
	}
	places := survey(f.city)
	var wg sync.WaitGroup
	wg.Go(func() { every(ctx, tick, newDrivers(f, places).step) })
	wg.Go(func() { every(ctx, time.Second, newRiders(f, places).step) })
	wg.Wait()
	return nil
}

// SetRain starts or stops the rain.
func (f *Fleet) SetRain(on bool) { f.rain.Store(on) }

// Rain reports whether it is raining.
func (f *Fleet) Rain() bool { return f.rain.Load() }

// Cars returns where the cars are now. The caller owns the slice.
func (f *Fleet) Cars() []Car { return slices.Clone(*f.cars.Load()) }

// call runs one call to the backend under a deadline, and logs a failure. A
// conflict is no failure: it is how the fleet learns that a trip has moved on.
func (f *Fleet) call(ctx context.Context, what string, do func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := do(limited)
	if err != nil && !refused(err) && ctx.Err() == nil {
		f.opts.Logger.WarnContext(ctx, "sim: cannot "+what, "error", err)
	}
	return err
}

func (f *Fleet) account(ctx context.Context, name string, role tripfsm.Role, carNo string) (id int64, err error) {
	err = f.call(ctx, "make an account", func(ctx context.Context) error {
		id, err = f.backend.Account(ctx, name, role.String(), carNo)
		return err
	})
	return id, err
}

func (f *Fleet) act(ctx context.Context, user, trip int64, a tripfsm.Action) (t tripfsm.Trip, err error) {
	err = f.call(ctx, a.String(), func(ctx context.Context) error {
		t, err = f.backend.Act(ctx, user, trip, a)
		return err
	})
	return t, err
}

// paced returns how long something that takes d in life takes here.
func (f *Fleet) paced(d time.Duration) time.Duration { return time.Duration(float64(d) / f.opts.Speed) }

func refused(err error) bool {
	return errors.Is(err, tripfsm.ErrConflict) || errors.Is(err, tripfsm.ErrNotYours) || errors.Is(err, tripfsm.ErrNotFound)
}

func every(ctx context.Context, d time.Duration, step func(context.Context)) {
	for ticks := time.Tick(d); ctx.Err() == nil; {
		step(ctx)
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
}
