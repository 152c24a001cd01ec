package sqlstore

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/gathuni/gathuni/internal/sqlrows"
	"github.com/gathuni/gathuni/tripfsm"
)

// This file maps trips and changes to their rows.

const (
	// Both writes start with the values of changingValues.
	changingColumns = `id, state, version, driver_id, offer_driver_id, offer_deadline_us, asked, reason,
		matching_us, updated_us`
	fixedColumns = `rider_id, pickup_lat, pickup_lng, dropoff_lat, dropoff_lng, data, created_us`

	insertTrip = `INSERT INTO gathuni_trips (` + changingColumns + `, fare, ` + fixedColumns + `)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18) ON CONFLICT DO NOTHING`

	// The column fare keeps the request's, which the history needs.
	updateTrip = `UPDATE gathuni_trips SET state = $2, version = $3, driver_id = $4, offer_driver_id = $5,
		offer_deadline_us = $6, asked = $7, reason = $8, matching_us = $9, updated_us = $10,
		final_fare = NULLIF(CAST($11 AS BIGINT), fare) WHERE id = $1`

	selectTrips = `SELECT ` + changingColumns + `, COALESCE(final_fare, fare), ` + fixedColumns + ` FROM gathuni_trips`

	insertChange = `INSERT INTO gathuni_trip_changes
		(trip_id, version, action, from_state, to_state, driver_id, deadline_us, reason, at_us)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`

	selectChanges = `SELECT trip_id, c.version, action, from_state, to_state, c.driver_id, deadline_us, c.reason, at_us,
		rider_id, pickup_lat, pickup_lng, dropoff_lat, dropoff_lng, data,
		CASE WHEN to_state = 'COMPLETED' THEN COALESCE(final_fare, fare) ELSE fare END
		FROM gathuni_trip_changes c JOIN gathuni_trips t ON t.id = trip_id WHERE trip_id = $1 ORDER BY c.version`
)

func changingValues(t tripfsm.Trip) []any {
	asked := make([]string, len(t.Asked))
	for i, id := range t.Asked {
		asked[i] = strconv.FormatInt(id, 10)
	}
	return []any{
		t.ID, t.State.String(), t.Version, t.DriverID, t.Offer.DriverID, microsOrZero(t.Offer.Deadline),
		strings.Join(asked, " "), t.Reason, t.MatchingSince.UnixMicro(), t.UpdatedAt.UnixMicro(), t.Fare,
	}
}

func tripValues(t tripfsm.Trip) []any {
	return append(changingValues(t),
		t.RiderID, t.Pickup.Lat, t.Pickup.Lng, t.Dropoff.Lat, t.Dropoff.Lng, t.Data, t.CreatedAt.UnixMicro())
}

func scanTrip(rows sqlrows.Row) (t tripfsm.Trip, err error) {
	var state, asked string
	err = rows.Scan(&t.ID, &state, &t.Version, &t.DriverID, &t.Offer.DriverID, (*microTime)(&t.Offer.Deadline),
		&asked, &t.Reason, (*microTime)(&t.MatchingSince), (*microTime)(&t.UpdatedAt), &t.Fare,
		&t.RiderID, &t.Pickup.Lat, &t.Pickup.Lng, &t.Dropoff.Lat, &t.Dropoff.Lng, &t.Data, (*microTime)(&t.CreatedAt))
	if err != nil {
		return t, err
	}
	for field := range strings.FieldsSeq(asked) {
		id, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			return t, err
		}
		t.Asked = append(t.Asked, id)
	}
	t.State, err = tripfsm.ParseState(state)
	return t, err
}

func changeValues(c tripfsm.Change) []any {
	return []any{
		c.TripID, c.Version, c.Action.String(), c.From.String(), c.To.String(),
		c.DriverID, microsOrZero(c.Deadline), c.Reason, c.At.UnixMicro(),
	}
}

func scanChange(rows sqlrows.Row) (c tripfsm.Change, err error) {
	var action, from, to []byte
	err = rows.Scan(&c.TripID, &c.Version, &action, &from, &to, &c.DriverID, (*microTime)(&c.Deadline),
		&c.Reason, (*microTime)(&c.At),
		&c.RiderID, &c.Pickup.Lat, &c.Pickup.Lng, &c.Dropoff.Lat, &c.Dropoff.Lng, &c.Data, &c.Fare)
	if err == nil {
		err = errors.Join(c.Action.UnmarshalText(action), c.From.UnmarshalText(from), c.To.UnmarshalText(to))
	}
	return c, err
}

func microsOrZero(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

// A microTime scans what microsOrZero wrote.
type microTime time.Time

func (m *microTime) Scan(src any) error {
	micros, ok := src.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", src)
	}
	if micros != 0 {
		*m = microTime(time.UnixMicro(micros).UTC())
	}
	return nil
}
