package surge

import (
	"math"
	"math/bits"
	"time"

	"github.com/gathuni/gathuni/tripfsm"
)

// Bounds on a fare.
const (
	// MaxFare limits a fare, and each amount in a [Tariff], to what a trip holds.
	MaxFare = tripfsm.MaxFare
	// MaxMeters limits a journey's length.
	MaxMeters = 100_000_000
)

// A Tariff prices journeys. Its amounts are in minor units, such as poisha.
type Tariff struct{ Base, PerKm, PerMinute, Minimum int64 }

// Fare returns m times the sum of Base and the charges for distance and time,
// or m times Minimum if that is more. Distance counts to the millimetre. Each
// charge, and the result, is rounded to the nearest minor unit, halves up.
func (t Tariff) Fare(meters float64, d time.Duration, m Multiplier) (int64, error) {
	switch {
	case min(t.Base, t.PerKm, t.PerMinute, t.Minimum) < 0 || max(t.Base, t.PerKm, t.PerMinute, t.Minimum) > MaxFare:
		return 0, invalid("tariff %+v has an amount that is not from 0 to %d", t, MaxFare)
	case !(meters >= 0 && meters <= MaxMeters):
		return 0, invalid("distance %v m is not from 0 to %d", meters, MaxMeters)
	case d < 0:
		return 0, invalid("duration %v is negative", d)
	}
	if err := m.validate(); err != nil {
		return 0, err
	}
	const millimetersPerKm = 1_000_000
	forDistance := scale(t.PerKm, int64(math.Round(meters*1000)), millimetersPerKm)
	forTime := scale(t.PerMinute, int64(d), int64(time.Minute))
	beforeSurge := max(t.Base+forDistance+forTime, t.Minimum)
	fare := scale(beforeSurge, int64(m), int64(None))
	if fare > MaxFare {
		return 0, invalid("the fare is over %d", MaxFare)
	}
	return fare, nil
}

// scale returns amount × num / den, rounded, by way of 128 bits. It stops at
// MaxFare+1, so that sums of its results stay too large and never wrap.
func scale(amount, num, den int64) int64 {
	hi, lo := bits.Mul64(uint64(amount), uint64(num))
	lo, carry := bits.Add64(lo, uint64(den/2), 0) // so that the division rounds to nearest
	hi += carry
	if hi >= uint64(den) { // the quotient would not fit in 64 bits
		return MaxFare + 1
	}
	q, _ := bits.Div64(hi, lo, uint64(den))
	return int64(min(q, uint64(MaxFare+1)))
}
