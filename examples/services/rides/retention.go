package main

import (
	"context"
	"time"

	"github.com/gathuni/gathuni/examples/services/internal/app"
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
	// No key may outlive its trip, or a resent request would make the trip anew.
	keepKeys := app.Retention(keyLife + s.quoteLife)
	expireKeys := func(ctx context.Context, before time.Time) error { return s.deleteOlder(ctx, "trip_keys", before) }
	a.Expire("trip keys", keepKeys, expireKeys)
	if s.keepTrips > 0 {
		a.Expire("trips", max(s.keepTrips, keepKeys), func(ctx context.Context, before time.Time) error {
			if err := expireKeys(ctx, before); err != nil {
				return err
			}
			_, err := s.tripStore.Prune(ctx, before)
			return err
		})
	}
	return nil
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
