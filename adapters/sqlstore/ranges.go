package sqlstore

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"sync/atomic"

	"github.com/gathuni/gathuni/kgs"
)

// Ranges is a [kgs.RangeStore] in one row.
type Ranges struct {
	named
	// reached is the end of a recent range from this object. A counter below it has
	// lost commits, whatever the timeline says.
	reached atomic.Int64
}

// Ranges returns the range counter of the given name. Codes are unique only
// among the users of one name.
func (s *Store) Ranges(ctx context.Context, name string) (*Ranges, error) {
	n, err := s.openNamed(ctx, "ranges", name)
	if err != nil {
		return nil, err
	}
	return &Ranges{named: n}, nil
}

// Reserve implements [kgs.RangeStore].
func (r *Ranges) Reserve(ctx context.Context, fingerprint string, n int64) (int64, error) {
	if n < 1 || len(fingerprint) > kgs.MaxFingerprintBytes {
		return 0, fmt.Errorf("%w: a range needs a size of at least 1 and a fingerprint of at most %d bytes",
			kgs.ErrInvalid, kgs.MaxFingerprintBytes)
	}
	if err := checkShortText(kgs.ErrInvalid, "fingerprint", fingerprint); err != nil {
		return 0, err
	}
	reached := r.reached.Load()
	var first int64
	err := r.s.issue(ctx, func(tx session, timeline int64) error {
		row, err := r.lock(ctx, tx, fingerprint)
		if err != nil {
			return err
		}
		if row.fingerprint != fingerprint {
			return fmt.Errorf("%w: %q has %q, not %q", kgs.ErrConflict, r.name, row.fingerprint, fingerprint)
		}
		first = row.next
		if row.timeline != timeline || row.next < reached {
			// An upgrade or a dump can lower the timeline. That counts as one promotion.
			promotions := max(timeline-row.timeline, 1)
			first = cappedSum(max(row.next, reached), failoverGap(fingerprint, promotions))
		}
		if n > math.MaxInt64-first {
			return fmt.Errorf("%w: the counter %q is at its end", kgs.ErrExhausted, r.name)
		}
		_, err = tx.exec(ctx, `UPDATE gathuni_ranges SET next = $2, timeline = $3 WHERE name = $1`,
			r.name, first+n, timeline)
		return wrap("reserve a range", err)
	})
	if err != nil {
		return 0, err
	}
	r.reached.Store(first + n)
	return first, nil
}

type rangeRow struct {
	fingerprint string
	next        int64
	timeline    int64
}

// lock returns the counter's row, locked. A new row starts on the first timeline,
// because an earlier primary may have had a row that this one never received.
func (r *Ranges) lock(ctx context.Context, tx session, fingerprint string) (row rangeRow, err error) {
	err = tx.queryRow(ctx, `
		INSERT INTO gathuni_ranges AS r (name, fingerprint, next, timeline) VALUES ($1, $2, 0, $3)
		ON CONFLICT (name) DO UPDATE SET next = r.next RETURNING fingerprint, next, timeline`,
		r.name, fingerprint, firstTimeline).Scan(&row.fingerprint, &row.next, &row.timeline)
	return row, wrap("lock a range counter", err)
}

// failoverGap returns how many numbers to skip after that many promotions.
//
// Each promotion takes one stride, since each primary in between may have skipped
// one of its own. The gap ends at a random place in the second half of the last
// stride, so two replicas that were promoted to the same timeline start far apart.
// That leaves half a stride for the numbers that the lost commits issued. With codes
// of seven characters a stride is 352 million of 3.5 trillion numbers.
func failoverGap(fingerprint string, promotions int64) int64 {
	stride := max(kgs.Capacity(fingerprint)/10_000, 1_000_000)
	if promotions > math.MaxInt64/stride {
		return math.MaxInt64
	}
	return promotions*stride - rand.N(stride/2)
}
