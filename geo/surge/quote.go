package surge

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/seal"
)

// A Quote is a fare promised to one rider for one journey.
type Quote struct {
	// ID is the whole quote, sealed as URL-safe text. [Quoter.Issue] sets it.
	ID              string
	RiderID         int64
	Pickup, Dropoff geo.Point
	// Fare is in minor units, and already includes Surge.
	Fare  int64
	Surge Multiplier
	// ExpiresAt is the first moment at which the quote no longer holds, in UTC.
	// [Quoter.Issue] sets it.
	ExpiresAt time.Time
}

// QuoterOptions configure a [Quoter]. A zero field means its default.
type QuoterOptions struct {
	// Life is how long a quote holds: 2 minutes by default.
	Life time.Duration
	// OldSecrets open quotes but issue none, so that a change of secret breaks
	// no promise. There may be up to 8. To rotate across several instances, first
	// add the new secret here on all of them, then swap it with the current one,
	// and later drop the old one.
	OldSecrets [][]byte
}

// A Quoter issues and opens quotes, and stores none. It is safe for concurrent
// use.
type Quoter struct {
	life  time.Duration
	codec *seal.Codec[terms]
}

// terms is what an ID holds. Changing it calls for a new version in scope.
type terms struct {
	Pickup, Dropoff      geo.Point
	Fare, Surge, Expires int64
}

// scope binds a quote to its rider.
func scope(riderID int64) string { return "surge.quote.v1/" + strconv.FormatInt(riderID, 10) }

// NewQuoter returns a quoter. The secret is at least 16 random bytes, the same on
// every instance.
func NewQuoter(secret []byte, opts *QuoterOptions) (*Quoter, error) {
	o := cmp.Or(opts, &QuoterOptions{})
	life := cmp.Or(o.Life, 2*time.Minute)
	if life < time.Millisecond || life > MaxPeriod {
		return nil, invalid("Life %v is not from 1ms to %v", life, MaxPeriod)
	}
	codec, err := seal.NewCodec[terms](secret, o.OldSecrets)
	if err != nil {
		return nil, invalid("%w", err)
	}
	return &Quoter{life, codec}, nil
}

// Issue returns quote with its ID and ExpiresAt set.
func (q *Quoter) Issue(quote Quote, now time.Time) (Quote, error) {
	if err := errors.Join(quote.Pickup.Validate(), quote.Dropoff.Validate()); err != nil {
		return Quote{}, invalid("%w", err)
	}
	if err := quote.Surge.validate(); err != nil {
		return Quote{}, err
	}
	switch {
	case quote.RiderID <= 0:
		return Quote{}, invalid("rider %d is not positive", quote.RiderID)
	case quote.Fare < 0 || quote.Fare > MaxFare:
		return Quote{}, invalid("fare %d is not from 0 to %d", quote.Fare, MaxFare)
	}
	t := terms{quote.Pickup, quote.Dropoff, quote.Fare, int64(quote.Surge), now.Add(q.life).UnixMilli()}
	id, err := q.codec.Seal(scope(quote.RiderID), t)
	if err != nil {
		return Quote{}, invalid("%w", err)
	}
	return t.quote(id, quote.RiderID), nil
}

// Open returns the quote that id holds. Book its Pickup and Dropoff, not points
// sent beside it. The error is [ErrQuote] unless it was issued to this rider,
// and [ErrExpired] from its ExpiresAt on.
func (q *Quoter) Open(id string, riderID int64, now time.Time) (Quote, error) {
	t, err := q.codec.Open(scope(riderID), id)
	if err != nil {
		return Quote{}, ErrQuote
	}
	quote := t.quote(id, riderID)
	if !now.Before(quote.ExpiresAt) {
		return Quote{}, fmt.Errorf("%w at %s", ErrExpired, quote.ExpiresAt.Format(time.RFC3339))
	}
	return quote, nil
}

// Verify is [Quoter.Open] for a request that names its own journey. It also
// fails with [ErrQuote] unless those are exactly the points that were quoted.
func (q *Quoter) Verify(id string, riderID int64, pickup, dropoff geo.Point, now time.Time) (Quote, error) {
	quote, err := q.Open(id, riderID, now)
	if err == nil && (quote.Pickup != pickup || quote.Dropoff != dropoff) {
		return Quote{}, ErrQuote
	}
	return quote, err
}

func (t terms) quote(id string, riderID int64) Quote {
	return Quote{
		ID: id, RiderID: riderID, Pickup: t.Pickup, Dropoff: t.Dropoff,
		Fare: t.Fare, Surge: Multiplier(t.Surge), ExpiresAt: time.UnixMilli(t.Expires).UTC(),
	}
}
