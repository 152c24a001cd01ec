package route

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"time"
)

// In this file a speed is a ratio to the road's default speed.
const (
	minRatio, maxRatio = 0.05, 1.5
	// The range that is allowed unless MinVehicles agree on more.
	minUnconfirmedRatio, maxUnconfirmedRatio = 0.5, 1.1

	fullEffectPings = 3    // fewer pings move a speed only part of the way
	voteHalfLives   = 8    // the age at which a vote is dropped
	logRatioStep    = 0.02 // speeds change in steps of about 2%
)

// A voteShard holds the votes on some of the roads.
type voteShard struct {
	mu     sync.Mutex
	byRoad map[directedStretch]votes
}

// A vote is one vehicle's average speed on a road.
type vote struct {
	vehicle int64
	at      int64 // Unix milliseconds
	ratio   float64
	pings   int
}

// votes holds the latest vote of each of up to MaxWitnesses vehicles.
type votes []vote

// add returns the votes with v in place of its vehicle's last, or else of the oldest if
// there is no room.
func (vs votes) add(v vote) votes {
	v.ratio = max(minRatio, min(v.ratio, maxRatio))
	oldest := 0
	for i, old := range vs {
		if old.vehicle == v.vehicle {
			vs[i] = old.updatedBy(v)
			return vs
		}
		if old.at < vs[oldest].at {
			oldest = i
		}
	}
	if len(vs) < MaxWitnesses {
		return append(vs, v)
	}
	if v.at >= vs[oldest].at {
		vs[oldest] = v
	}
	return vs
}

// updatedBy combines two votes of one vehicle.
func (v vote) updatedBy(next vote) vote {
	if next.at <= v.at {
		return v
	}
	if next.at-v.at <= maxStepMillis { // still the same pass along the road, so average them
		next.ratio += (v.ratio - next.ratio) * float64(v.pings) / float64(v.pings+next.pings)
		next.pings = min(v.pings+next.pings, fullEffectPings)
	}
	return next
}

// A decayedVote is a vote after exponential decay, which shrinks both its weight and its
// departure from the default speed.
type decayedVote struct{ logRatio, weight float64 }

// consensus returns the speed that one or more votes agree on: their weighted median.
//
// It works with the logarithms of ratios, where the default is 0 and decay is a
// multiplication. Letting the speed itself decay would halve a deep jam's travel time
// within seconds.
func (vs votes) consensus(now int64, halfLifeMillis float64, minVehicles int) float64 {
	sorted := make([]decayedVote, 0, MaxWitnesses)
	totalWeight := 0.0
	pings := 0
	for _, v := range vs {
		age := max(now-v.at, 0)
		weight := math.Exp2(-float64(age) / halfLifeMillis)
		sorted = append(sorted, decayedVote{logRatio: weight * math.Log(v.ratio), weight: weight})
		totalWeight += weight
		pings += v.pings
	}
	slices.SortFunc(sorted, func(a, b decayedVote) int { return cmp.Compare(a.logRatio, b.logRatio) })

	// Of the range from the 40th to the 60th percentile, take the value nearest to the
	// default, so that an even split changes nothing.
	low := logRatioAtWeight(sorted, 0.4*totalWeight)
	high := logRatioAtWeight(sorted, 0.6*totalWeight)
	logRatio := max(low, min(0, high))

	// A fresh vote can outweigh any number of old ones, so a large change must also be one
	// that minVehicles votes still reach.
	slowest, fastest := math.Log(minUnconfirmedRatio), math.Log(maxUnconfirmedRatio)
	if len(sorted) >= minVehicles {
		slowest = min(slowest, sorted[minVehicles-1].logRatio)
		fastest = max(fastest, sorted[len(sorted)-minVehicles].logRatio)
	}
	logRatio = max(slowest, min(logRatio, fastest))

	logRatio = logRatio * float64(min(pings, fullEffectPings)) / fullEffectPings
	return math.Exp(math.Trunc(logRatio/logRatioStep) * logRatioStep)
}

// logRatioAtWeight returns the first of the sorted votes at which their weights add up to weight.
func logRatioAtWeight(sorted []decayedVote, weight float64) float64 {
	for _, v := range sorted {
		weight -= v.weight
		if weight <= 0 {
			return v.logRatio
		}
	}
	return sorted[len(sorted)-1].logRatio
}

type roadRatio struct {
	road  directedStretch
	ratio float64
}

// currentRatios drops old votes, and returns the roads that are off their default speed,
// always in the same order.
func (t *Traffic) currentRatios(now time.Time) []roadRatio {
	nowMillis := now.UnixMilli()
	halfLifeMillis := t.opts.HalfLife.Seconds() * 1000
	tooOld := func(v vote) bool { return float64(nowMillis-v.at) > voteHalfLives*halfLifeMillis }

	var ratios []roadRatio
	for i := range t.votes {
		shard := &t.votes[i]
		shard.mu.Lock()
		for road, vs := range shard.byRoad {
			vs = slices.DeleteFunc(vs, tooOld)
			if len(vs) == 0 {
				delete(shard.byRoad, road)
				continue
			}
			shard.byRoad[road] = vs
			ratio := vs.consensus(nowMillis, halfLifeMillis, t.opts.MinVehicles)
			if ratio != 1 {
				ratios = append(ratios, roadRatio{road: road, ratio: ratio})
			}
		}
		shard.mu.Unlock()
	}
	slices.SortFunc(ratios, func(a, b roadRatio) int {
		return cmp.Or(a.road.stretch-b.road.stretch, direction(a.road.backward)-direction(b.road.backward))
	})
	return ratios
}
