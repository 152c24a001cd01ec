package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/gathuni/gathuni/examples/services/internal/accounts"
	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/examples/services/rides/sim"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
	"github.com/gathuni/gathuni/quadtree"
	"github.com/gathuni/gathuni/tripfsm"
)

const (
	demoSurgeInterval = 3 * time.Second
	lifelikeTopSpeed  = 70 // metres a second
)

// leafCapacity makes the demo's few cars split the quadtree enough to be worth a look.
func (s *service) leafCapacity() int {
	if s.app.Demo {
		return 4
	}
	return quadtree.DefaultCapacity
}

// topSpeed keeps a fleet that moves faster than life from being taken for faulty
// receivers. Zero means the default.
func (s *service) topSpeed() float64 {
	if s.app.Demo && s.demoSpeed > 1 {
		return min(lifelikeTopSpeed*s.demoSpeed, route.MaxSpeed)
	}
	return 0
}

func (s *service) startDemo(ctx context.Context) error {
	if !s.app.Demo {
		return nil
	}
	options := sim.Options{Drivers: s.demoDrivers, Speed: s.demoSpeed, Logger: slog.Default()}
	if err := options.Validate(); err != nil {
		return fmt.Errorf("-demo-drivers or -demo-speed: %w", err)
	}
	s.fleet = sim.New(s.city, simulated{s}, options)
	// Two fleets would drive the same drivers.
	return s.app.GoSole(ctx, "-demo", s.fleet.Run)
}

func (s *service) raining() bool { return s.fleet != nil && s.fleet.Rain() }

func (s *service) setRain(w http.ResponseWriter, r *http.Request) error {
	if s.fleet == nil {
		return web.Errorf(http.StatusNotFound, "there is no rain without -demo")
	}
	s.fleet.SetRain(r.Method == http.MethodPut)
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// simulated is the service as the generated users see it: a [sim.Backend].
type simulated struct{ s *service }

// Account cannot find a real user, since only generated ones have unique names.
func (b simulated) Account(ctx context.Context, name, role, carNo string) (int64, error) {
	account, err := b.s.app.Accounts.ByName(ctx, name)
	if _, missing := errors.AsType[*web.Problem](err); !missing {
		return account.ID, err
	}
	credentials, err := b.s.createUser(ctx, accounts.Signup{Name: name, Role: role, Unique: true}, carNo)
	return credentials.UserID, err
}

func (b simulated) Ping(ctx context.Context, p route.Ping) error {
	return b.s.ping(ctx, ping{Driver: p.Vehicle, place: place(p.Point), Millis: p.At.UnixMilli(), Speed: known(&p.Speed), Heading: known(&p.Heading)})
}

func (b simulated) Request(ctx context.Context, rider int64, pickup, dropoff geo.Point) (tripfsm.Trip, error) {
	return b.s.request(ctx, tripfsm.Request{RiderID: rider, Pickup: pickup, Dropoff: dropoff}, "", "")
}

func (b simulated) Demand(ctx context.Context, at geo.Point) error {
	id, err := b.s.app.IDs.Next(ctx)
	if err != nil {
		return err
	}
	return b.s.surge.Request(id, at, time.Now())
}

func (b simulated) Act(ctx context.Context, user, trip int64, a tripfsm.Action) (tripfsm.Trip, error) {
	do := b.s.actions()[a]
	if do == nil {
		return tripfsm.Trip{}, fmt.Errorf("%w: a user cannot %s", tripfsm.ErrInvalid, a)
	}
	return do(ctx, trip, user)
}

func (b simulated) Trips() *tripfsm.Machine { return b.s.trips }
