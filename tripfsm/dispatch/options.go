package dispatch

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/gathuni/gathuni/tripfsm"
)

// Bounds on a [Dispatcher].
const (
	// MaxRadii limits the length of [Options.Radii].
	MaxRadii = 32
	// MaxCandidates limits [Options.Candidates].
	MaxCandidates = 1000
	// MaxExamined limits the drivers looked at in one attempt to make an offer.
	MaxExamined = 10_000
	// MaxWorkers limits [Options.Workers].
	MaxWorkers = 100_000
	// MaxWait limits every duration in [Options].
	MaxWait = 12 * time.Hour
	// OnTripSilences is how many times [Options.Silence] a driver may be silent with
	// the rider aboard. A tunnel should not end a trip.
	OnTripSilences = 3
)

// Options configures a [Dispatcher]. A zero field means its default, and a
// duration is from 1 ms to [MaxWait].
type Options struct {
	// OfferTime is how long a driver has to answer. The default is 15 s.
	OfferTime time.Duration
	// Timeout is how long after a trip enters MATCHING the last offer may be
	// made. An offer that is open by then runs its course. The default is 90 s.
	Timeout time.Duration
	// Radii are the search radii in metres, ascending. The next is used when one
	// holds nobody to ask. The default is 2, 4 and 8 km.
	Radii []float64
	// Candidates is how many of the nearest free drivers are compared by ETA.
	// The default is 10.
	Candidates int
	// Suits reports, in the order given, whether each driver may be offered the trip:
	// for example, whether their vehicle can carry what the trip's Data describes. It is
	// called concurrently with up to [MaxExamined] drivers, may do I/O, and must not
	// change its arguments. After an error no offer is made, and the next poll asks
	// again. With nil, every driver suits every trip.
	Suits func(ctx context.Context, trip tripfsm.Trip, driverIDs []int64) ([]bool, error)
	// Silence is how long a driver who has a trip or an offer may neither report a
	// position nor take a step. After that, or [OnTripSilences] times that ON_TRIP,
	// they lose it as by [Dispatcher.Offline]. Set it if busy drivers report to the
	// index. With zero, the default, silence costs no driver a trip.
	Silence time.Duration
	// Poll is how often the trip store is read for work that no call announced:
	// another instance's trips, and those that found nobody and may have a new
	// driver in reach. The default is 1 s.
	Poll time.Duration
	// CallTimeout bounds a call to the index, the ETA source, the leases or Suits,
	// and five times it bounds one attempt at a trip. The default is 2 s.
	CallTimeout time.Duration
	// Workers is how many trips are worked on at once. A trip that waits for an
	// answer takes none. The default is 64.
	Workers int
	// Logger gets failures as warnings. Nil logs nothing.
	Logger *slog.Logger
}

// resolve returns a checked copy with the defaults filled in.
func (o Options) resolve() (Options, error) {
	o.OfferTime = cmp.Or(o.OfferTime, 15*time.Second)
	o.Timeout = cmp.Or(o.Timeout, 90*time.Second)
	o.Poll = cmp.Or(o.Poll, time.Second)
	o.CallTimeout = cmp.Or(o.CallTimeout, 2*time.Second)
	o.Candidates = cmp.Or(o.Candidates, 10)
	o.Workers = cmp.Or(o.Workers, 64)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	if len(o.Radii) == 0 {
		o.Radii = []float64{2000, 4000, 8000}
	} else if len(o.Radii) <= MaxRadii { // more are refused below
		o.Radii = slices.Clone(o.Radii)
	}

	for i, meters := range o.Radii {
		ascending := i == 0 || meters > o.Radii[i-1]
		if !(meters > 0 && ascending) {
			return o, invalidf("Radii must be positive and ascending, and %v is not", meters)
		}
	}
	return o, cmp.Or(
		within("OfferTime", o.OfferTime, time.Millisecond, MaxWait),
		within("Timeout", o.Timeout, time.Millisecond, MaxWait),
		within("Silence", cmp.Or(o.Silence, MaxWait), time.Millisecond, MaxWait),
		within("Poll", o.Poll, time.Millisecond, MaxWait),
		within("CallTimeout", o.CallTimeout, time.Millisecond, MaxWait),
		within("Candidates", o.Candidates, 1, MaxCandidates),
		within("Workers", o.Workers, 1, MaxWorkers),
		within("the number of Radii", len(o.Radii), 1, MaxRadii),
	)
}

func (o *Options) widestRadius() float64 { return o.Radii[len(o.Radii)-1] }

func within[T cmp.Ordered](name string, v, least, most T) error {
	if v < least || v > most {
		return invalidf("%s is %v, outside %v to %v", name, v, least, most)
	}
	return nil
}
