package main

import (
	"context"
	"time"
)

// deleteBatch is about how many rows one statement deletes, so that other writes get their turn.
const deleteBatch = "1000"

// startExpiry removes what has outlived its -keep flag. The ledger is kept for good.
func (s *service) startExpiry(context.Context) error {
	a := s.app
	a.Expire("pings", s.keepPings, s.archive.expire)
	a.Expire("notifications", s.keepNotifications, func(ctx context.Context, before time.Time) error {
		return s.deleteOlder(ctx, "notifications", before)
	})
	a.Expire("trips", s.keepTrips, s.expireTrips)
	a.Every("expire trip keys", time.Hour, func(ctx context.Context) error {
		return s.deleteOlder(ctx, "trip_keys", s.oldestKey())
	})
	return nil
}

func (s *service) oldestKey() time.Time { return time.Now().Add(-keyLife - s.quoteLife) }

// expireTrips lets no key outlive its trip, or a resent request would make the trip anew.
func (s *service) expireTrips(ctx context.Context, before time.Time) error {
	if oldestKey := s.oldestKey(); before.After(oldestKey) {
		before = oldestKey
	}
	if err := s.deleteOlder(ctx, "trip_keys", before); err != nil {
		return err
	}
	_, err := s.tripStore.Prune(ctx, before)
	return err
}

// deleteOlder deletes from a table that has an index on created_us, oldest first.
func (s *service) deleteOlder(ctx context.Context, table string, before time.Time) error {
	for {
		result, err := s.app.SQL.ExecContext(ctx, `
			DELETE FROM `+table+` WHERE created_us IN (
				SELECT created_us FROM `+table+` WHERE created_us < $1 ORDER BY created_us LIMIT `+deleteBatch+`)`, before.UnixMicro())
		if err != nil {
			return err
		}
		if n, err := result.RowsAffected(); n == 0 {
			return err
		}
	}
}
