package faults_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/internal/testkit/check"
	"github.com/gathuni/gathuni/tripfsm"
)

const (
	opComplete    = "op: trips completed"
	operatorToken = "the-fault-test-operator-token"
	// There are more riders than drivers, so that trips compete for them.
	riders, drivers = 5, 4
)

var (
	banani  = servicetest.JSON{"lat": 23.7937, "lng": 90.4043}
	gulshan = servicetest.JSON{"lat": 23.7925, "lng": 90.4150}
	// tooLate are the answers to an action that another change has overtaken.
	tooLate = []int{http.StatusConflict, http.StatusForbidden}
)

// trips notes what riders and drivers were told.
type trips struct {
	*world
	store *sqlstore.Store

	mu      sync.Mutex
	ids     []int64
	changes []check.Write[version, string]
}

type version struct{ trip, number int64 }

type trip struct {
	ID      int64  `json:"trip_id,string"`
	Version int64  `json:"version"`
	State   string `json:"state"`
}

func newTrips(w *world) *trips { return &trips{world: w, store: w.open(w.postgres, "rides")} }

func (s *trips) actors() (actors []actor) {
	for i := range riders + drivers {
		body, act := servicetest.JSON{"name": "Trisha", "role": "rider"}, s.ride
		if i >= riders {
			body, act = servicetest.JSON{"name": "Rafiq", "role": "driver", "car_no": fmt.Sprint(i)}, s.drive
		}
		u := s.signUp(s.rides[i%2], "/v1/users", body)
		s.ids = append(s.ids, u.ID)
		actors = append(actors, func(rng *rand.Rand) {
			var me struct {
				Trip int64 `json:"active_trip_id,string"`
			}
			if s.try(pick(rng, s.rides), u, call{op: "op: rides reads", method: http.MethodGet, path: "/v1/me", into: &me}) != nil {
				act(rng, pick(rng, s.rides), u, me.Trip)
			}
		})
	}
	return actors
}

func (s *trips) ride(rng *rand.Rand, p *process, u user, active int64) {
	if active == 0 {
		body := servicetest.JSON{"pickup": banani, "dropoff": gulshan}
		if made, ok := s.change(p, u, call{op: "op: trips requested", path: "/v1/trips", body: body}); ok {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.ids = append(s.ids, made.ID)
		}
	} else if rng.IntN(40) == 0 {
		s.act(p, u, active, "cancel")
	}
}

func (s *trips) drive(rng *rand.Rand, p *process, u user, active int64) {
	var t trip
	look := call{op: "op: rides reads", method: http.MethodGet, path: fmt.Sprint("/v1/trips/", active), into: &t, refusals: tooLate}
	if active == 0 {
		ping := servicetest.JSON{"lat": 23.7940, "lng": 90.4000 + rng.Float64()/200, "ts": time.Now()}
		s.try(p, u, call{op: "op: drivers' pings", method: http.MethodPost, path: "/v1/drivers/location", body: ping})
		look.path = "/v1/drivers/offer"
	}
	if s.try(p, u, look) == nil || t.ID == 0 {
		return
	}
	choices := map[string][]string{"": {"accept", "decline"}, "ACCEPTED": {"arrive", "withdraw"}, "ARRIVED": {"start", "withdraw"}, "ON_TRIP": {"complete", "complete"}}[t.State]
	if choices != nil {
		s.act(pick(rng, s.rides), u, t.ID, choices[rng.IntN(10)/9])
	}
}

func (s *trips) act(p *process, u user, id int64, action string) {
	op := "op: other trip changes"
	if action == "complete" {
		op = opComplete
	}
	s.change(p, u, call{op: op, path: fmt.Sprintf("/v1/trips/%d/%s", id, action)})
}

func (s *trips) change(p *process, u user, c call) (t trip, ok bool) {
	c.method, c.into, c.refusals = http.MethodPost, &t, tooLate
	if s.try(p, u, c) == nil {
		return t, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changes = append(s.changes, check.Write[version, string]{Key: version{t.ID, t.Version}, Value: t.State})
	return t, true
}

func (s *trips) unique() error { return check.Unique(s.ids) }

func (s *trips) settled() error {
	store, err := s.store.Trips(s.t.Context())
	require.NoError(s.t, err)
	histories, states := check.Histories{}, map[version]string{}
	for id := range s.pairs(s.store, `SELECT id, version FROM gathuni_trips`) {
		histories[id], err = store.History(s.t.Context(), id)
		require.NoError(s.t, err)
		for _, c := range histories[id] {
			states[version{id, c.Version}] = c.To.String()
		}
	}
	return errors.Join(
		check.Kept(s.changes, states), check.Bookings(histories), check.Matched(histories),
		check.ChargedOnce(histories, s.pairs(s.store, `SELECT trip_id, amount FROM payments`)),
		s.notifiedInOrder(histories), s.totalled(histories),
	)
}

// notifiedInOrder takes the order in which notifications were written from xmin, the
// id of each row's transaction. Only some changes notify, so it numbers those anew.
func (s *trips) notifiedInOrder(histories check.Histories) error {
	notifying := []tripfsm.Action{
		tripfsm.ActionOffer, tripfsm.ActionAccept, tripfsm.ActionArrive, tripfsm.ActionStart,
		tripfsm.ActionComplete, tripfsm.ActionWithdraw, tripfsm.ActionCancel, tripfsm.ActionGiveUp, tripfsm.ActionAbort,
	}
	written := s.pairs(s.store, `
		SELECT trip_id, version FROM (SELECT DISTINCT trip_id, version, xmin::text::bigint AS tx FROM notifications) n ORDER BY tx`)
	due := check.Histories{}
	for id, history := range histories {
		due[id] = slices.DeleteFunc(slices.Clone(history), func(c tripfsm.Change) bool { return !slices.Contains(notifying, c.Action) })
		for i, number := range written[id] {
			written[id][i] = int64(1 + slices.IndexFunc(due[id], func(c tripfsm.Change) bool { return c.Version == number }))
		}
	}
	return check.InOrder(due, written)
}

// totalled checks the consumer that only adds, where a redelivered event would show.
func (s *trips) totalled(histories check.Histories) error {
	names := map[tripfsm.State]string{tripfsm.Completed: "completed", tripfsm.Cancelled: "cancelled", tripfsm.NoDriver: "no_driver"}
	actual := map[string]int64{"requested": int64(len(histories))}
	for _, history := range histories {
		if name, ended := names[history[len(history)-1].To]; ended {
			actual[name]++
		}
	}
	return check.Counts(read[struct{ Trips map[string]int64 }](s.world, s.rides[0].As(operatorToken), "/v1/stats").Trips, actual)
}
