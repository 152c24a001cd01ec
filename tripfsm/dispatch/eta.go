package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/gathuni/gathuni/geo"
)

// ETA estimates driving times. A *route.Graph is one, and another router needs
// only this method. It must be safe for concurrent use.
type ETA interface {
	// ETAs appends to dst the time from each point in from to the point to, in
	// order. A negative time means that there is no way. It keeps neither slice,
	// and returns when ctx ends.
	ETAs(ctx context.Context, dst []time.Duration, from []geo.Point, to geo.Point) ([]time.Duration, error)
}

// StraightLine is an [ETA] that needs no map: the distance at a steady speed.
type StraightLine struct {
	// MetersPerSecond is from 0.01 to 1,000. Zero means 6, about 22 km/h, which
	// allows for the bends and stops of a city.
	MetersPerSecond float64
}

// ETAs implements [ETA].
func (s StraightLine) ETAs(ctx context.Context, dst []time.Duration, from []geo.Point, to geo.Point) ([]time.Duration, error) {
	if err := ctx.Err(); err != nil {
		return dst, err
	}
	speed := s.speed()
	if !(speed >= 0.01 && speed <= 1000) { // written this way to refuse NaN too
		return dst, invalidf("MetersPerSecond is %v, outside 0.01 to 1000", speed)
	}
	if err := to.Validate(); err != nil {
		return dst, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	etas := dst
	for _, p := range from {
		if err := p.Validate(); err != nil {
			return dst, fmt.Errorf("%w: %w", ErrInvalid, err)
		}
		etas = append(etas, s.timeFor(geo.Distance(p, to)))
	}
	return etas, nil
}

func (s StraightLine) speed() float64 { return cmp.Or(s.MetersPerSecond, 6) }

func (s StraightLine) timeFor(meters float64) time.Duration {
	return time.Duration(meters / s.speed() * float64(time.Second))
}
