package storetest

import (
	"math/big"
	"slices"
	"time"

	"github.com/gathuni/gathuni/ratelimit"
)

// A limitTwin is the slow, obvious form of one key's budget under one rule. For every
// algorithm it is a list of the spent units, each with the time when it comes back.
type limitTwin struct {
	units []*big.Rat     // nanoseconds since 1970, earliest first
	last  ratelimit.Rule // of the last charge
}

func exactTime(t time.Time) *big.Rat { return big.NewRat(t.UnixNano(), 1) }

func plus(a, b *big.Rat) *big.Rat { return new(big.Rat).Add(a, b) }

// untilRoundedUp returns the time from now to then, as a multiple of unit.
func untilRoundedUp(now time.Time, then *big.Rat, unit time.Duration) time.Duration {
	units := new(big.Rat).Sub(then, exactTime(now))
	units.Quo(units, big.NewRat(int64(unit), 1))
	whole := new(big.Int).Quo(units.Num(), units.Denom()).Int64()
	if !units.IsInt() {
		whole++
	}
	return time.Duration(whole) * unit
}

func (w *limitTwin) dropReturned(now time.Time) {
	w.units = slices.DeleteFunc(w.units, func(back *big.Rat) bool { return back.Cmp(exactTime(now)) <= 0 })
}

func (w *limitTwin) peek(r ratelimit.Rule, now time.Time, cost int) ratelimit.Decision {
	w.dropReturned(now)
	spent := len(w.units)
	d := ratelimit.Decision{Remaining: max(r.Limit.Burst-spent, 0)}
	d.Allowed = cost <= d.Remaining
	if spent > 0 {
		d.ResetAfter = untilRoundedUp(now, w.units[spent-1], time.Nanosecond)
	}
	if !d.Allowed {
		excess := spent + cost - r.Limit.Burst
		d.RetryAfter = untilRoundedUp(now, w.units[excess-1], time.Nanosecond)
	}
	return d
}

func (w *limitTwin) refund(now time.Time, cost int) {
	w.dropReturned(now)
	w.units = w.units[:max(len(w.units)-cost, 0)]
}

// charge spends a cost that fits.
func (w *limitTwin) charge(r ratelimit.Rule, now time.Time, cost int) {
	w.dropReturned(now)
	per := big.NewRat(int64(r.Limit.Per), 1)
	back := plus(exactTime(now), per)
	moved := 0 // units that were spent before, and now come back with the new ones
	switch r.Algorithm {
	case ratelimit.TokenBucket:
		w.chargeBucket(r, now, cost)
		w.last = r
		return
	case ratelimit.SlidingWindow:
		for _, unit := range w.units {
			if r.Limit.Per != w.last.Limit.Per || inCurrentSlice(r, now, unit, w.units[len(w.units)-1]) {
				moved++
			}
		}
	case ratelimit.FixedWindow:
		moved = len(w.units)
		if moved > 0 && r.Limit.Per == w.last.Limit.Per {
			back = w.units[0]
		}
	default:
		moved = len(w.units)
		back = exactTime(calendarEnd(r, now))
	}
	w.units = append(w.units[:len(w.units)-moved], slices.Repeat([]*big.Rat{back}, moved+cost)...)
	w.last = r
}

// inCurrentSlice reports whether a unit belongs to the newest charge, and that was made
// in the slice of time that now is in.
func inCurrentSlice(r ratelimit.Rule, now time.Time, unit, newest *big.Rat) bool {
	if r.Limit.Count <= ratelimit.WindowSlices || unit.Cmp(newest) != 0 {
		return false
	}
	slice := int64(r.Limit.Per / ratelimit.WindowSlices)
	chargedAt := unit.Num().Int64() - int64(r.Limit.Per)
	return chargedAt/slice == now.UnixNano()/slice
}

// chargeBucket has the tokens come back one after another.
func (w *limitTwin) chargeBucket(r ratelimit.Rule, now time.Time, cost int) {
	tokenTime := func(l ratelimit.Limit) *big.Rat { return big.NewRat(int64(l.Per), int64(l.Count)) }
	step := tokenTime(r.Limit)
	next := plus(exactTime(now), step)
	if len(w.units) > 0 {
		promised := w.units[0]
		if step.Cmp(tokenTime(w.last.Limit)) != 0 {
			promised = exactTime(now.Add(untilRoundedUp(now, promised, time.Microsecond)))
		}
		if promised.Cmp(next) < 0 {
			next = promised
		}
	}
	w.units = make([]*big.Rat, len(w.units)+cost)
	for i := range w.units {
		w.units[i] = next
		next = plus(next, step)
	}
}

// calendarEnd steps by quarters of an hour until the day or month changes.
func calendarEnd(r ratelimit.Rule, now time.Time) time.Time {
	period := func(t time.Time) int {
		if r.Algorithm == ratelimit.CalendarMonth {
			return int(t.In(r.Zone).Month())
		}
		return t.In(r.Zone).Day()
	}
	end := now.Truncate(15 * time.Minute)
	for period(end) == period(now) {
		end = end.Add(15 * time.Minute)
	}
	return end
}
