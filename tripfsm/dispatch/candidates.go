package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/tripfsm"
)

// A candidate is a free driver who suits the trip and can reach the pickup.
type candidate struct {
	geo.Hit[int64]
	eta time.Duration
}

// fillPool adds drivers within radius to the pool until it has Options.Candidates,
// and reports whether the radius may hold more.
//
// It fetches the nearest drivers, drops those who are busy, unsuitable or unreachable,
// and fetches again. Each fetch is as large as all before it, which gets past n such
// drivers in log n rounds.
func (a *attempt) fillPool(ctx context.Context, radius float64) (more bool, err error) {
	for len(a.pool) < a.opts.Candidates {
		examined := len(a.seen) - len(a.trip.Asked)
		k := min(max(a.opts.Candidates, examined), MaxExamined-examined)
		if k <= 0 {
			return false, nil
		}
		hits, err := a.search(ctx, radius, k)
		if err != nil {
			return false, fmt.Errorf("dispatch: search for drivers: %w", err)
		}
		free, err := a.withoutBusy(ctx, hits)
		if err != nil {
			return false, fmt.Errorf("dispatch: read who is busy: %w", err)
		}
		suitable, err := a.onlySuitable(ctx, free)
		if err != nil {
			return false, err
		}
		for i, eta := range a.estimate(ctx, suitable) {
			if eta >= 0 { // else there is no way
				a.pool = append(a.pool, candidate{suitable[i], eta})
			}
		}
		if len(hits) < k {
			return false, nil
		}
	}
	return true, nil
}

func (a *attempt) search(ctx context.Context, radius float64, k int) ([]geo.Hit[int64], error) {
	ctx, cancel := context.WithTimeout(ctx, a.opts.CallTimeout)
	defer cancel()
	return a.drivers.Search(ctx, nil, geo.Query[int64]{
		Center: a.trip.Pickup, Meters: radius, K: k,
		Filter: func(id int64) bool { return id > 0 && !a.seen[id] },
	})
}

// withoutBusy marks hits as seen and returns those who have no trip.
func (a *attempt) withoutBusy(ctx context.Context, hits []geo.Hit[int64]) ([]geo.Hit[int64], error) {
	if len(hits) == 0 {
		return nil, nil
	}
	for _, h := range hits {
		a.seen[h.ID] = true
	}
	busy, err := a.trips.Busy(ctx, idsOf(hits))
	if err != nil {
		return nil, err
	}
	var free []geo.Hit[int64]
	for i, h := range hits {
		if !busy[i] {
			free = append(free, h)
		}
	}
	return free, nil
}

// onlySuitable returns the hits who suit the trip.
func (a *attempt) onlySuitable(ctx context.Context, hits []geo.Hit[int64]) ([]geo.Hit[int64], error) {
	if len(hits) == 0 || a.opts.Suits == nil {
		return hits, nil
	}
	suits, err := a.askSuits(ctx, a.trip, idsOf(hits))
	if err != nil {
		return nil, err
	}
	var suitable []geo.Hit[int64]
	for i, h := range hits {
		if suits[i] {
			suitable = append(suitable, h)
		}
	}
	return suitable, nil
}

// askSuits calls Options.Suits, which must not be nil, and checks its answer.
func (d *Dispatcher) askSuits(ctx context.Context, t tripfsm.Trip, driverIDs []int64) ([]bool, error) {
	ctx, cancel := context.WithTimeout(ctx, d.opts.CallTimeout)
	defer cancel()
	suits, err := d.opts.Suits(ctx, t, driverIDs)
	if err != nil {
		return nil, fmt.Errorf("dispatch: ask which drivers suit the trip: %w", err)
	}
	if len(suits) != len(driverIDs) {
		return nil, invalidf("Suits gave %d answers for %d drivers", len(suits), len(driverIDs))
	}
	return suits, nil
}

func idsOf(hits []geo.Hit[int64]) []int64 {
	ids := make([]int64, len(hits))
	for i, h := range hits {
		ids[i] = h.ID
	}
	return ids
}

// estimate returns each driver's ETA, or nothing but zeros once the source has failed.
func (a *attempt) estimate(ctx context.Context, hits []geo.Hit[int64]) []time.Duration {
	if len(hits) == 0 || a.etaDown {
		return make([]time.Duration, len(hits))
	}
	from := make([]geo.Point, len(hits))
	for i, h := range hits {
		from[i] = h.Point
	}
	call, cancel := context.WithTimeout(ctx, a.opts.CallTimeout)
	defer cancel()
	etas, err := a.eta.ETAs(call, nil, from, a.trip.Pickup)
	if err == nil && len(etas) != len(from) {
		err = fmt.Errorf("got %d times for %d drivers", len(etas), len(from))
	}
	if err != nil {
		a.etaDown = true
		a.etaErrors.Add(1)
		a.opts.Logger.WarnContext(ctx, "dispatch: ranking by straight line", "trip", a.trip.ID, "error", err)
		return make([]time.Duration, len(hits))
	}
	return etas
}

// takeRanked takes the nearest candidates out of the pool and returns them fastest
// first. Ties break the same way everywhere, so that racing dispatchers agree.
func (a *attempt) takeRanked() []candidate {
	n := min(len(a.pool), a.opts.Candidates)
	ranked := a.pool[:n]
	a.pool = a.pool[n:]
	if a.etaDown {
		for i, c := range ranked {
			ranked[i].eta = StraightLine{}.timeFor(c.Meters)
		}
	}
	slices.SortFunc(ranked, func(x, y candidate) int {
		return cmp.Or(cmp.Compare(x.eta, y.eta), cmp.Compare(x.Meters, y.Meters), cmp.Compare(x.ID, y.ID))
	})
	return ranked
}
