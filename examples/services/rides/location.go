package main

import (
	"context"
	"errors"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/gathuni/gathuni/examples/services/internal/accounts"
	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/tripfsm"
)

// maxSpeed limits the speed in a ping, in metres a second.
const maxSpeed = 150

// A timestamp is RFC 3339 text, or a number of Unix seconds or milliseconds. Anything
// else leaves it zero.
type timestamp struct{ at time.Time }

func (t *timestamp) UnmarshalJSON(text []byte) error {
	n, err := strconv.ParseFloat(string(text), 64)
	switch {
	case err != nil:
		if t.at.UnmarshalJSON(text) != nil || t.at.Unix() < 0 {
			t.at = time.Time{}
		}
	case n >= 0 && n < 1e11: // as milliseconds, this would be before 1974
		t.at = time.UnixMilli(int64(math.Round(n * 1000)))
	case n >= 0 && n < 1e14:
		t.at = time.UnixMilli(int64(n))
	}
	return nil
}

func (s *service) postLocation(w http.ResponseWriter, r *http.Request, user accounts.Account) error {
	if err := checkRole(user, tripfsm.Driver); err != nil {
		return err
	}
	body, err := web.ReadJSON[struct {
		givenPlace
		Speed   *float64  `json:"speed"`
		Heading *float64  `json:"heading"`
		Time    timestamp `json:"ts"`
	}](w, r)
	if err != nil {
		return err
	}
	point, err := body.point("a ping")
	switch {
	case err != nil:
		return err
	case point == geo.Point{}:
		return badField("lat", "a position of 0, 0 means that the phone has no fix yet")
	case body.Time.at.IsZero():
		return badField("ts", "the time must be an RFC 3339 time, or a number of Unix seconds or milliseconds")
	case orNaN(body.Speed) > maxSpeed:
		return badField("speed", "the speed must be at most %d metres a second", maxSpeed)
	case orNaN(body.Heading) > 360:
		return badField("heading", "the heading must be at most 360 degrees")
	}
	err = s.ping(r.Context(), ping{Driver: user.ID, place: place(point), Millis: body.Time.at.UnixMilli(), Speed: known(body.Speed), Heading: known(body.Heading)})
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// known returns a speed or a heading, or nil for NaN and for the negative number by
// which a phone says that it has none.
func known(x *float64) *float64 {
	if orNaN(x) >= 0 {
		return x
	}
	return nil
}

// ping moves a driver in the index, and queues the move for the event log. It does
// that while the index is down too, or surge would take the car to be gone.
func (s *service) ping(ctx context.Context, p ping) error {
	err := s.drivers.Set(ctx, p.Driver, geo.Point(p.place), time.UnixMilli(p.Millis))
	switch {
	case errors.Is(err, geo.ErrStale):
		return nil
	case errors.Is(err, geo.ErrFuture):
		return badField("ts", "your clock is over a minute ahead of the service's")
	case errors.Is(err, geo.ErrInvalid):
		return badRequest("%v", err)
	}
	s.pings.add(p)
	return err
}

func (s *service) goOffline(w http.ResponseWriter, r *http.Request) error {
	id, at := accounts.From(r).ID, time.Now()
	// A phone whose clock is fast has left a ping that is newer than now.
	if last, err := s.drivers.Get(r.Context(), id); err == nil && last.At.After(at) {
		at = last.At
	}
	if err := s.dispatcher.Offline(r.Context(), id); err != nil {
		return err
	}
	s.pings.add(ping{Driver: id, Millis: at.UnixMilli(), Offline: true})
	w.WriteHeader(http.StatusNoContent)
	return nil
}
