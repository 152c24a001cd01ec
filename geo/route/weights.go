package route

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
)

// weights is everything that depends on speeds.
//
// A graph has two copies. Queries read the current one, while SetSpeeds changes the spare in
// place and then swaps the two. So a query sees one consistent map without a lock, and a
// change copies nothing.
type weights struct {
	speeds          [][2]float64 // by segment and direction
	overrides       []Speed      // how speeds differs from the defaults
	seconds, meters *metric
	readers         atomic.Int64
}

// acquireWeights returns the current weights, which do not change until they are released.
func (g *Graph) acquireWeights() *weights {
	for {
		w := g.current.Load()
		w.readers.Add(1)
		if g.current.Load() == w {
			return w
		}
		w.release() // they became the spare before this reader was counted
	}
}

func (w *weights) release() { w.readers.Add(-1) }

// SetSpeeds replaces the current speeds with the defaults and these overrides,
// so nil restores the defaults. Of two overrides for one direction of a
// segment, the later wins. A direction that its way closed cannot be opened.
//
// Queries carry on meanwhile, and each sees either all of the change or none.
// After an error, which may be that of ctx, nothing has changed.
//
// Its time follows the number of overrides, and the shortcuts over the roads
// whose speed changed in this call or the one before. The first call also copies
// the graph's costs, as does one that finds a query still running from before
// the previous call.
func (g *Graph) SetSpeeds(ctx context.Context, speeds []Speed) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, s := range speeds {
		if err := g.validateSpeed(s); err != nil {
			return err
		}
	}
	g.updateMu.Lock()
	defer g.updateMu.Unlock()
	w := g.spare
	g.spare = nil // an error leaves w half changed
	if w == nil || w.readers.Load() > 0 {
		w = g.current.Load().clone()
	}
	if err := g.override(ctx, w, speeds); err != nil {
		return err
	}
	g.spare = g.current.Swap(w)
	g.updates.Add(1)
	return nil
}

func (g *Graph) validateSpeed(s Speed) error {
	switch {
	case s.Segment < 0 || s.Segment >= len(g.segments):
		return fmt.Errorf("%w: there is no segment %d", ErrInvalid, s.Segment)
	case !validSpeed(s.MetersPerSecond):
		return fmt.Errorf("%w: speed %v of segment %d must be 0 or from %v to %v m/s",
			ErrInvalid, s.MetersPerSecond, s.Segment, MinSpeed, MaxSpeed)
	case s.MetersPerSecond > 0 && g.wayOf(s.Segment).speed[direction(s.Backward)] == 0:
		return fmt.Errorf("%w: segment %d is one-way in the other direction", ErrInvalid, s.Segment)
	}
	return nil
}

// override replaces the overrides of w, which has no readers, and updates its costs.
func (g *Graph) override(ctx context.Context, w *weights, overrides []Speed) error {
	var touched []directedLink
	set := func(s Speed, speed float64) {
		dir := direction(s.Backward)
		w.speeds[s.Segment][dir] = speed
		d := directed(g.segments[s.Segment].link, dir)
		// Overrides tend to come in order of segment, so this drops most repeats.
		if recent := touched[max(len(touched)-2, 0):]; !slices.Contains(recent, d) {
			touched = append(touched, d)
		}
	}
	for _, s := range w.overrides {
		set(s, g.wayOf(s.Segment).speed[direction(s.Backward)])
	}
	for _, s := range overrides {
		set(s, s.MetersPerSecond)
	}
	w.overrides = append(w.overrides[:0], overrides...)

	if err := g.update(ctx, w.speeds, w.seconds, touched); err != nil {
		return err
	}
	return g.update(ctx, w.speeds, w.meters, touched)
}

func (w *weights) clone() *weights {
	return &weights{
		speeds:    slices.Clone(w.speeds),
		overrides: slices.Clone(w.overrides),
		seconds:   w.seconds.clone(),
		meters:    w.meters.clone(),
	}
}

// defaultWeights builds both metrics for the speeds of the ways.
func (g *Graph) defaultWeights(progress *stage) (*weights, error) {
	w := &weights{speeds: g.defaultSpeeds()}
	w.seconds = g.newMetric(w.speeds, true)
	w.meters = g.newMetric(w.speeds, false)
	if err := g.customize(progress, w.seconds); err != nil {
		return nil, err
	}
	return w, g.customize(progress, w.meters)
}
