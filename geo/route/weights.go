package route

import (
	"context"
	"fmt"
	"slices"
)

// weights is everything that depends on speeds. It never changes once built, so
// a query that loads it once sees one consistent map.
type weights struct {
	speeds          [][2]float64 // by segment and direction
	seconds, meters *metric
}

// SetSpeeds replaces the current speeds with the defaults and these overrides,
// so nil restores the defaults. Of two overrides for one direction of a
// segment, the later wins. A direction that its way closed cannot be opened.
//
// Queries carry on meanwhile, and each sees either all of the change or none.
// After an error, which may be that of ctx, nothing has changed.
func (g *Graph) SetSpeeds(ctx context.Context, speeds []Speed) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w, err := g.weightsWith(ctx, speeds)
	if err != nil {
		return err
	}
	g.current.Store(w)
	g.updates.Add(1)
	return nil
}

// weightsWith returns the weights of the default speeds with some overridden.
func (g *Graph) weightsWith(ctx context.Context, overrides []Speed) (*weights, error) {
	if len(overrides) == 0 {
		return g.defaults, nil
	}
	speeds := slices.Clone(g.defaults.speeds)
	meters := g.defaults.meters
	for _, s := range overrides {
		if s.Segment < 0 || s.Segment >= len(speeds) {
			return nil, fmt.Errorf("%w: there is no segment %d", ErrInvalid, s.Segment)
		}
		dir := direction(s.Backward)
		open := g.defaults.speeds[s.Segment][dir] > 0
		switch {
		case !validSpeed(s.MetersPerSecond):
			return nil, fmt.Errorf("%w: speed %v of segment %d must be 0 or from %v to %v m/s",
				ErrInvalid, s.MetersPerSecond, s.Segment, MinSpeed, MaxSpeed)
		case !open && s.MetersPerSecond > 0:
			return nil, fmt.Errorf("%w: segment %d is one-way in the other direction", ErrInvalid, s.Segment)
		case open && s.MetersPerSecond == 0:
			meters = nil // only a closure changes the shortest routes
		}
		speeds[s.Segment][dir] = s.MetersPerSecond
	}
	return g.newWeights(&stage{ctx: ctx}, speeds, meters)
}

// newWeights builds the metrics for the speeds. It reuses meters unless that is nil.
func (g *Graph) newWeights(progress *stage, speeds [][2]float64, meters *metric) (*weights, error) {
	if meters == nil {
		meters = &metric{}
		if err := g.customize(progress, speeds, meters); err != nil {
			return nil, err
		}
	}
	seconds := &metric{inSeconds: true}
	if err := g.customize(progress, speeds, seconds); err != nil {
		return nil, err
	}
	return &weights{speeds: speeds, seconds: seconds, meters: meters}, nil
}
