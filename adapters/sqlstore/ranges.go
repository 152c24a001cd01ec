package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/gathuni/gathuni/kgs"
)

// Ranges is a [kgs.RangeStore] in one row.
type Ranges struct{ named }

// Ranges returns the range counter of the given name. Codes are unique only
// among the users of one name.
func (s *Store) Ranges(ctx context.Context, name string) (*Ranges, error) {
	n, err := s.openNamed(ctx, "ranges", name)
	if err != nil {
		return nil, err
	}
	return &Ranges{n}, nil
}

// Reserve implements [kgs.RangeStore].
func (r *Ranges) Reserve(ctx context.Context, fingerprint string, n int64) (int64, error) {
	if n < 1 || len(fingerprint) > kgs.MaxFingerprintBytes {
		return 0, fmt.Errorf("%w: a range needs a size of at least 1 and a fingerprint of at most %d bytes", kgs.ErrInvalid, kgs.MaxFingerprintBytes)
	}
	if err := checkShortText(kgs.ErrInvalid, "fingerprint", fingerprint); err != nil {
		return 0, err
	}
	var next int64
	err := r.s.issue(ctx, func(tx session) error {
		err := tx.queryRow(ctx, `
			INSERT INTO gathuni_ranges AS r (name, fingerprint, next) VALUES ($1, $2, $3)
			ON CONFLICT (name) DO UPDATE SET next = r.next + excluded.next
			WHERE r.fingerprint = excluded.fingerprint AND r.next <= $4
			RETURNING next`, r.name, fingerprint, n, math.MaxInt64-n).Scan(&next)
		if !errors.Is(err, sql.ErrNoRows) {
			return wrap("reserve a range", err)
		}
		var stored string
		if err := tx.queryRow(ctx, `SELECT fingerprint FROM gathuni_ranges WHERE name = $1`, r.name).Scan(&stored); err != nil {
			return wrap("read a fingerprint", err)
		}
		if stored != fingerprint {
			return fmt.Errorf("%w: %q has %q, not %q", kgs.ErrConflict, r.name, stored, fingerprint)
		}
		return fmt.Errorf("%w: the counter %q is at its end", kgs.ErrExhausted, r.name)
	})
	if err != nil {
		return 0, err
	}
	return next - n, nil
}

// issue is Tx for a step that hands out something unique.
//
// A Postgres tuned with synchronous_commit off forgets its last commits in a
// crash, and would hand the same out again, so this commit waits for the disk.
// Every process needs the same few rows, so a client that vanishes while it
// holds them is cut off after five seconds, not when TCP gives up.
func (s *Store) issue(ctx context.Context, fn func(tx session) error) error {
	return s.write(ctx, func(tx session) error {
		if s.dialect == Postgres {
			if _, err := tx.exec(ctx, `SELECT
				set_config('synchronous_commit', COALESCE(NULLIF(current_setting('synchronous_commit'), 'off'), 'on'), true),
				`+lowerTimeout("idle_in_transaction_session_timeout", 5*time.Second)); err != nil {
				return wrap("begin", err)
			}
		}
		return fn(tx)
	})
}
