package surge

import (
	"cmp"
	"slices"
	"time"

	"github.com/gathuni/gathuni/geo"
)

// Bounds on a [Map].
const (
	// DefaultMaxDrivers is the default of [Options.MaxDrivers].
	DefaultMaxDrivers = 4_000_000
	// DefaultMaxTrips is the default of [Options.MaxTrips].
	DefaultMaxTrips = 10_000_000
	// MaxPeriod limits every duration in [Options] and [QuoterOptions].
	MaxPeriod = 7 * 24 * time.Hour
)

// Options configure a [Map]. A zero field means its default.
type Options struct {
	// Chars is the length of a cell's geohash. The default of 6 gives cells of
	// at most 1.2 km by 0.6 km.
	Chars int
	// Window is how long a request counts as demand: 5 minutes by default.
	Window time.Duration
	// Interval is how often [Map.Run] updates: each minute by default.
	Interval time.Duration
	// Curve prices a ratio. The default is [DefaultCurve].
	Curve Curve
	// HalfLife is how long a price takes to go half the way to a new value. The
	// default is Interval.
	HalfLife time.Duration
	// NeighborWeight is the most that each of the eight cells around weighs,
	// beside 1 for the cell itself. It is at most 1, and 0.1 by default.
	NeighborWeight float64
	// DriverTTL is how long a silent driver counts: a minute by default.
	DriverTTL time.Duration
	// TripTTL is how long a trip is remembered after its latest event, and so
	// how long a driver stays busy if the trip's end is never reported. It is at
	// least Window. The default is 3 hours, or Window if that is more.
	TripTTL time.Duration
	// MaxDrivers and MaxTrips limit what is remembered. Past them, a new driver
	// or trip gets [ErrFull].
	MaxDrivers, MaxTrips int
}

func (opts *Options) withDefaults() (Options, error) {
	var o Options
	if opts != nil {
		o = *opts
	}
	o.Chars = cmp.Or(o.Chars, 6)
	o.Window = cmp.Or(o.Window, 5*time.Minute)
	o.Interval = cmp.Or(o.Interval, time.Minute)
	o.HalfLife = cmp.Or(o.HalfLife, o.Interval)
	o.NeighborWeight = cmp.Or(o.NeighborWeight, 0.1)
	o.DriverTTL = cmp.Or(o.DriverTTL, time.Minute)
	o.TripTTL = cmp.Or(o.TripTTL, max(3*time.Hour, o.Window))
	o.MaxDrivers = cmp.Or(o.MaxDrivers, DefaultMaxDrivers)
	o.MaxTrips = cmp.Or(o.MaxTrips, DefaultMaxTrips)
	if len(o.Curve) == 0 {
		o.Curve = DefaultCurve()
	} else if len(o.Curve) <= MaxKnots { // a longer one is refused below
		o.Curve = slices.Clone(o.Curve)
	}
	periods := []time.Duration{o.Window, o.Interval, o.HalfLife, o.DriverTTL, o.TripTTL}
	switch {
	case o.Chars < 1 || o.Chars > geo.MaxChars:
		return o, invalid("Chars %d is not from 1 to %d", o.Chars, geo.MaxChars)
	case slices.Min(periods) < time.Millisecond || slices.Max(periods) > MaxPeriod:
		return o, invalid("Window, Interval, HalfLife, DriverTTL and TripTTL %v must be from 1ms to %v", periods, MaxPeriod)
	case o.TripTTL < o.Window:
		return o, invalid("TripTTL %v is less than Window %v", o.TripTTL, o.Window)
	case !(o.NeighborWeight > 0 && o.NeighborWeight <= 1):
		return o, invalid("NeighborWeight %v is not from 0 to 1", o.NeighborWeight)
	case o.MaxDrivers < 0 || o.MaxTrips < 0:
		return o, invalid("MaxDrivers %d or MaxTrips %d is negative", o.MaxDrivers, o.MaxTrips)
	}
	return o, o.Curve.validate()
}
