package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"time"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/examples/services/internal/accounts"
	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/tripfsm"
)

const (
	maxKeyBytes = 255
	keyLife     = 24 * time.Hour
)

// postTrip requests a trip. A request with the Idempotency-Key of an earlier one, or
// with no key and its quote, gets that trip as it is now.
func (s *service) postTrip(w http.ResponseWriter, r *http.Request) error {
	body, err := web.ReadJSON[struct {
		journey
		QuoteID string `json:"quote_id"`
	}](w, r)
	if err != nil {
		return err
	}
	request := tripfsm.Request{RiderID: accounts.From(r).ID}
	if request.Pickup, request.Dropoff, err = body.ends(); err != nil {
		return err
	}
	key := r.Header.Get("Idempotency-Key")
	if len(key) > maxKeyBytes {
		return badField("Idempotency-Key", "the request's key must have at most %d characters", maxKeyBytes)
	}
	trip, err := s.request(r.Context(), request, body.QuoteID, cmp.Or(key, body.QuoteID))
	if err != nil {
		return tripProblem(err)
	}
	return s.writeTrip(w, r, http.StatusCreated, trip)
}

// request gives r its id and fare, and makes the trip. The quote and key may be empty.
func (s *service) request(ctx context.Context, r tripfsm.Request, quoteID, key string) (trip tripfsm.Trip, err error) {
	if r.TripID, err = s.tripID(ctx, r.RiderID, key); err != nil {
		return trip, err
	}
	if key != "" { // before the price, as a resend may come after its quote has expired
		if trip, err = s.resent(ctx, r); !errors.Is(err, tripfsm.ErrNotFound) {
			return trip, err
		}
	}
	if r, err = s.priced(r, quoteID); err != nil {
		return trip, err
	}
	if trip, err = s.dispatcher.Request(ctx, r); errors.Is(err, tripfsm.ErrExists) {
		return s.resent(ctx, r) // a twin came first, at another fare
	}
	return trip, err
}

// resent returns the trip that an earlier send of r made, or [tripfsm.ErrNotFound].
func (s *service) resent(ctx context.Context, r tripfsm.Request) (tripfsm.Trip, error) {
	trip, err := s.trips.Get(ctx, r.TripID)
	if err != nil {
		return tripfsm.Trip{}, err
	}
	if trip.Pickup != r.Pickup || trip.Dropoff != r.Dropoff {
		problem := web.Errorf(http.StatusConflict, "this quote or key was already used for another pickup or dropoff")
		problem.State = trip.State.String()
		return tripfsm.Trip{}, problem
	}
	return trip, s.app.SQL.Sync(ctx)
}

// tripID returns a new id, or the one that the rider's key was given before.
func (s *service) tripID(ctx context.Context, rider int64, key string) (int64, error) {
	id, err := s.app.IDs.Next(ctx)
	if err != nil || key == "" {
		return id, err
	}
	hash := sha256.Sum256([]byte(key))
	err = s.app.SQL.Write(ctx, func(tx *sqlstore.WriteTx) error {
		return tx.QueryRowContext(ctx, `
			INSERT INTO trip_keys (rider_id, key_hash, trip_id, created_us) VALUES ($1, $2, $3, $4)
			ON CONFLICT (rider_id, key_hash) DO UPDATE SET trip_id = trip_keys.trip_id RETURNING trip_id`,
			rider, hex.EncodeToString(hash[:]), id, time.Now().UnixMicro()).Scan(&id)
	})
	return id, err
}
