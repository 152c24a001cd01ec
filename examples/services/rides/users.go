package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"net/http"

	"github.com/gathuni/gathuni/examples/services/internal/accounts"
	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/tripfsm"
)

const (
	maxNameChars  = 100
	maxCarNoChars = 40
	// defaultRating is every driver's rating: riders do not rate trips here.
	defaultRating = 5.0
)

// A driverCard is what a rider is told about their driver.
type driverCard struct {
	Name     string  `json:"name"`
	CarNo    string  `json:"car_no"`
	Rating   float64 `json:"rating"`
	Location *place  `json:"location,omitempty"`
}

func (s *service) signUp(w http.ResponseWriter, r *http.Request) error {
	body, err := web.ReadJSON[struct {
		Name  string `json:"name"`
		Role  string `json:"role"`
		CarNo string `json:"car_no"`
	}](w, r)
	if err != nil {
		return err
	}
	if err := cmp.Or(web.CheckText("name", body.Name, 1, maxNameChars), web.CheckText("car_no", body.CarNo, 0, maxCarNoChars)); err != nil {
		return err
	}
	if body.Role != tripfsm.Rider.String() && body.Role != tripfsm.Driver.String() {
		return badField("role", `the role must be "rider" or "driver"`)
	}
	signup := accounts.Signup{Name: body.Name, Role: body.Role, Key: r.Header.Get("Idempotency-Key")}
	credentials, err := s.createUser(r.Context(), signup, body.CarNo)
	if err != nil {
		return err
	}
	return web.WriteJSON(w, http.StatusCreated, credentials)
}

func (s *service) createUser(ctx context.Context, signup accounts.Signup, carNo string) (accounts.Credentials, error) {
	if signup.Role == tripfsm.Driver.String() {
		signup.Also = func(tx *sql.Tx, id int64) error {
			_, err := tx.ExecContext(ctx, `INSERT INTO drivers (id, car_no) VALUES ($1, $2)`, id, carNo)
			return err
		}
	}
	return s.app.Accounts.Create(ctx, signup)
}

// card returns a driver's card, without a location.
func (s *service) card(ctx context.Context, id int64) (driverCard, error) {
	if card, ok := s.cards.GetIfPresent(id); ok {
		return card, nil
	}
	card := driverCard{Rating: defaultRating}
	err := s.app.SQL.QueryRowContext(ctx, `SELECT name, car_no FROM accounts JOIN drivers USING (id) WHERE id = $1`, id).
		Scan(&card.Name, &card.CarNo)
	if err == nil {
		s.cards.Set(id, card)
	}
	return card, err
}

func (s *service) me(w http.ResponseWriter, r *http.Request) error {
	user := accounts.From(r)
	trip, err := s.trips.Active(r.Context(), roleOf(user), user.ID)
	if err != nil && !errors.Is(err, tripfsm.ErrNotFound) {
		return err
	}
	var card driverCard
	if roleOf(user) == tripfsm.Driver {
		if card, err = s.card(r.Context(), user.ID); err != nil {
			return err
		}
	}
	return web.WriteJSON(w, http.StatusOK, struct {
		UserID int64   `json:"user_id,string"`
		Name   string  `json:"name"`
		Role   string  `json:"role"`
		CarNo  string  `json:"car_no,omitzero"`
		Rating float64 `json:"rating,omitzero"`
		TripID int64   `json:"active_trip_id,string,omitzero"`
	}{user.ID, user.Name, user.Role, card.CarNo, card.Rating, trip.ID})
}
