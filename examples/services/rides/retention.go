package main

import (
	"context"
	"time"

	"github.com/gathuni/gathuni/examples/services/internal/app"
	"github.com/gathuni/gathuni/examples/services/internal/sqlparts"
)

// startExpiry removes what has outlived its -keep flag. The ledger is kept for good.
func (s *service) startExpiry(context.Context) error {
	a := s.app
	a.Expire("pings", s.keepPings, s.archive.expire)
	a.Expire("notifications", s.keepNotifications, func(ctx context.Context, before time.Time) error {
		return sqlparts.DeleteOlder(ctx, a.SQL, "notifications", "created_us", before)
	})
	// No key may outlive its trip, or a resent request would make the trip anew.
	keepKeys := app.Retention(keyLife + s.quoteLife)
	expireKeys := func(ctx context.Context, before time.Time) error {
		return sqlparts.DeleteOlder(ctx, a.SQL, "trip_keys", "created_us", before)
	}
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
