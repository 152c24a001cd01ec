package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"time"

	"github.com/gathuni/gathuni/examples/services/internal/accounts"
	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
	"github.com/gathuni/gathuni/geo/surge"
	"github.com/gathuni/gathuni/tripfsm"
)

const (
	currency      = "BDT"
	surgeWindow   = 5 * time.Minute
	minTripMeters = 50
)

// tariff is in poisha, a hundredth of a taka. Its figures are made up.
var tariff = surge.Tariff{Base: 50_00, PerKm: 22_00, PerMinute: 3_00, Minimum: 80_00}

func (s *service) openPricing(ctx context.Context) error {
	secret, err := s.app.Secret(ctx, "quotes")
	if err != nil {
		return err
	}
	if s.quoter, err = surge.NewQuoter(secret, &surge.QuoterOptions{Life: s.quoteLife}); err != nil {
		return err
	}
	if s.app.Demo {
		s.surgeInterval = cmp.Or(s.surgeInterval, demoSurgeInterval)
	}
	if s.surge, err = surge.New(&surge.Options{Window: surgeWindow, Interval: s.surgeInterval, DriverTTL: s.driverTTL}); err != nil {
		return err
	}
	s.app.Go(s.surge.Run)
	return nil
}

// A journey is where a request wants to go.
type journey struct {
	Pickup  givenPlace `json:"pickup"`
	Dropoff givenPlace `json:"dropoff"`
}

func (j journey) ends() (pickup, dropoff geo.Point, err error) {
	pickup, errPickup := j.Pickup.point("pickup")
	dropoff, errDropoff := j.Dropoff.point("dropoff")
	return pickup, dropoff, cmp.Or(errPickup, errDropoff)
}

// price returns the fare of the fastest route at this moment's speeds and surge.
func (s *service) price(rider int64, pickup, dropoff geo.Point) (surge.Quote, route.Route, error) {
	quote := surge.Quote{RiderID: rider, Pickup: pickup, Dropoff: dropoff, Surge: s.surge.At(pickup)}
	way, err := s.city.Graph.Fastest(pickup, dropoff)
	switch {
	case errors.Is(err, route.ErrNoRoad):
		end := "dropoff"
		if _, err := s.city.Graph.Snap(pickup); err != nil {
			end = "pickup"
		}
		err = badField(end, "there is no road near the %s", end)
	case errors.Is(err, route.ErrNoRoute):
		err = badRequest("there is no route from the pickup to the dropoff")
	case err == nil && way.Meters < minTripMeters:
		err = badField("dropoff", "the dropoff must be at least %d m from the pickup", minTripMeters)
	case err == nil:
		quote.Fare, err = tariff.Fare(way.Meters, way.Duration, quote.Surge)
	}
	return quote, way, err
}

// A plan is what a fare was for. A trip keeps it as its Data, for the receipt.
type plan struct {
	Meters  float64 `json:"meters"`
	Seconds int64   `json:"seconds"`
	Surge   float64 `json:"surge"`
}

func planOf(quote surge.Quote, way route.Route) plan {
	return plan{math.Round(way.Meters), seconds(way.Duration), quote.Surge.Float()}
}

// priced returns r with its plan, and the fare that a quote promised or, with none, the
// fare now.
func (s *service) priced(r tripfsm.Request, quoteID string) (tripfsm.Request, error) {
	quote, way, err := s.price(r.RiderID, r.Pickup, r.Dropoff)
	if err == nil && quoteID != "" {
		quote, err = s.quoter.Verify(quoteID, r.RiderID, r.Pickup, r.Dropoff, time.Now())
	}
	switch {
	case errors.Is(err, surge.ErrExpired):
		return r, web.Errorf(http.StatusConflict, "the quote has expired; ask for a new one").In("quote_id")
	case errors.Is(err, surge.ErrInvalid):
		return r, badField("quote_id", "the quote is not for this rider, pickup and dropoff")
	case err != nil:
		return r, err
	}
	data, err := json.Marshal(planOf(quote, way))
	r.Fare, r.Data = quote.Fare, string(data)
	return r, err
}

// getRoad tells where a place would be picked up or dropped off.
func (s *service) getRoad(w http.ResponseWriter, r *http.Request) error {
	at, _, err := readCircle(r.URL.Query())
	if err != nil {
		return err
	}
	snap, err := s.city.Graph.Snap(at)
	if err != nil {
		return web.Errorf(http.StatusNotFound, "there is no road near that place")
	}
	return web.WriteJSON(w, http.StatusOK, place{rounded(snap.Point.Lat, 1e7), rounded(snap.Point.Lng, 1e7)})
}

func (s *service) postQuote(w http.ResponseWriter, r *http.Request) error {
	body, err := web.ReadJSON[journey](w, r)
	if err != nil {
		return err
	}
	pickup, dropoff, err := body.ends()
	if err != nil {
		return err
	}
	quote, way, err := s.price(accounts.From(r).ID, pickup, dropoff)
	if err != nil {
		return err
	}
	if quote, err = s.quoter.Issue(quote, time.Now()); err != nil {
		return err
	}
	return web.WriteJSON(w, http.StatusOK, struct {
		QuoteID   string    `json:"quote_id"`
		Fare      int64     `json:"fare"`
		Currency  string    `json:"currency"`
		ExpiresAt time.Time `json:"expires_at"`
		plan
		Path [][2]float64 `json:"path"`
	}{quote.ID, quote.Fare, currency, quote.ExpiresAt, planOf(quote, way), pairs(way.Path...)})
}
