package dispatch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gathuni/gathuni/tripfsm"
)

// A lease's token is not random. It is made of three things that any instance
// can work out from the stored trip, so any instance can release it.
//
// The trip's id and the offer's place in Asked name one offer. Dispatchers that
// race to make it share the token, so if they pick one driver they hold one
// lease together. If they pick two, the loser frees only its own pick, who is
// still available for the next offer because that has another token.
//
// The period is the trip's age in whole lease times. A dispatcher may take a
// lease and crash before it offers, and the token is spent when that lease runs
// out. By then the period has moved on, so the driver is not lost to the trip.
// A lease that is live now was taken in this period or the one before.
//
// With leases of 16 s, the second offer of trip 90412, made 20 s after its request,
// has the token "v1:90412:1:1". An answer at 33 s releases periods 2 and 1.

// leaseSlack covers the time between taking a lease and storing its offer.
const leaseSlack = time.Second

func (d *Dispatcher) leaseTime() time.Duration { return d.opts.OfferTime + leaseSlack }

func (d *Dispatcher) period(t tripfsm.Trip, now time.Time) int64 {
	return int64(max(now.Sub(t.CreatedAt), 0) / d.leaseTime())
}

func leaseToken(tripID int64, place int, period int64) string {
	return fmt.Sprintf("v1:%d:%d:%d", tripID, place, period)
}

// releaseOffer frees the lease of the trip's offer to a driver, which has ended.
func (d *Dispatcher) releaseOffer(ctx context.Context, t tripfsm.Trip, driverID int64) {
	place := slices.Index(t.Asked, driverID)
	period := d.period(t, t.UpdatedAt)
	tokens := []string{leaseToken(t.ID, place, period)}
	if period > 0 {
		tokens = append(tokens, leaseToken(t.ID, place, period-1))
	}
	d.release(ctx, driverID, tokens...)
}

// release outlives ctx, so that a caller who hangs up leaves no driver leased. A
// failure is only logged: the trip has changed, and the lease ends by itself.
func (d *Dispatcher) release(ctx context.Context, driverID int64, tokens ...string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), d.opts.CallTimeout)
	defer cancel()
	for _, token := range tokens {
		if err := d.leases.Release(ctx, driverID, token); err != nil {
			d.leaseErrors.Add(1)
			d.opts.Logger.WarnContext(ctx, "dispatch: lease left to run out", "driver", driverID, "error", err)
		}
	}
}
