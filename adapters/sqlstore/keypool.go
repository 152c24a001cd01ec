package sqlstore

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gathuni/gathuni/internal/sqlrows"
	"github.com/gathuni/gathuni/kgs"
)

// KeyPool is a [kgs.PoolStore]. It keeps a row for every key, used or free.
type KeyPool struct{ named }

// KeyPool returns the pool of the given name. Keys are unique only within a pool.
func (s *Store) KeyPool(ctx context.Context, name string) (*KeyPool, error) {
	n, err := s.openNamed(ctx, "pool", name)
	if err != nil {
		return nil, err
	}
	return &KeyPool{n}, nil
}

// RecordAlphabet implements [kgs.PoolStore].
func (p *KeyPool) RecordAlphabet(ctx context.Context, alphabet kgs.Alphabet) error {
	if err := checkShortText(kgs.ErrInvalid, "alphabet", string(alphabet)); err != nil {
		return err
	}
	return p.s.issue(ctx, func(tx session, _ int64) error {
		// The update changes nothing. It makes the statement return a row that was there already.
		var recorded string
		err := tx.queryRow(ctx, `
			INSERT INTO gathuni_pools AS p (name, alphabet) VALUES ($1, $2)
			ON CONFLICT (name) DO UPDATE SET alphabet = p.alphabet RETURNING alphabet`,
			p.name, string(alphabet)).Scan(&recorded)
		if err != nil {
			return wrap("record the alphabet", err)
		}
		if recorded != string(alphabet) {
			return fmt.Errorf("%w: %q has the alphabet %q, not %q", kgs.ErrConflict, p.name, recorded, alphabet)
		}
		return nil
	})
}

// Free keys are claimed in the order of the column turn, and used keys have none. A
// turn is a random number from t-1 up to t, where t is the timeline on which the key
// was added. Only keys of the current timeline count as free, since a lost commit may
// have claimed any of the others. SQLite has one timeline, and any turn is current.

// newTurn is an expression for the turn of a new key.
func (d Dialect) newTurn(timeline int64) string {
	return d.pick(fmt.Sprintf(`%d + random()`, timeline-1), `random()`)
}

// isFree is a condition on a key's row.
func (d Dialect) isFree(timeline int64) string {
	return d.pick(fmt.Sprintf(`turn >= %d AND turn < %d`, timeline-1, timeline), `turn IS NOT NULL`)
}

// Add implements [kgs.PoolStore]. A key is 1 to [MaxNameBytes] of UTF-8 without NUL.
func (p *KeyPool) Add(ctx context.Context, keys []string) (int, error) {
	for _, key := range keys {
		if err := checkShortText(kgs.ErrInvalid, "key", key); err != nil {
			return 0, err
		}
	}
	// Adds that share keys meet them in the same order, and so cannot deadlock.
	d := p.s.dialect
	sorted := d.texts(slices.Sorted(slices.Values(keys)))
	var added int64
	err := p.s.write(ctx, func(tx session) error {
		timeline, err := tx.timeline(ctx)
		if err != nil {
			return err
		}
		added, err = tx.exec(ctx, `
			INSERT INTO gathuni_pool_keys (name, key, turn)
			SELECT CAST($1 AS TEXT), value, `+d.newTurn(timeline)+` FROM `+d.textRows("$2")+` AS l WHERE TRUE ORDER BY pos
			ON CONFLICT DO NOTHING`, p.name, sorted)
		return wrap("add keys", err)
	})
	if err != nil {
		return 0, err
	}
	return int(added), nil
}

// Claim implements [kgs.PoolStore]. Callers pass over each other's rows instead
// of waiting for them.
func (p *KeyPool) Claim(ctx context.Context, n int) ([]string, error) {
	if n < 1 || n > kgs.MaxBundleSize {
		return nil, fmt.Errorf("%w: bundle size %d is not from 1 to %d", kgs.ErrInvalid, n, kgs.MaxBundleSize)
	}
	var keys []string
	err := p.s.issue(ctx, func(tx session, timeline int64) (err error) {
		if err := p.retire(ctx, tx, timeline); err != nil {
			return wrap("retire keys", err)
		}
		keys, err = p.markUsed(ctx, tx, p.s.dialect.isFree(timeline), n)
		return wrap("claim keys", err)
	})
	if err != nil {
		return nil, err
	}
	// Rows come back sorted, which would make each key a hint to the next.
	rand.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	return keys, nil
}

// retireBatch is how many keys of earlier timelines one Claim marks as used.
const retireBatch = 10_000

// retire marks some keys of earlier timelines as used. They would look free again
// if the timeline went back to the first, as it does in a major upgrade.
func (p *KeyPool) retire(ctx context.Context, tx session, timeline int64) error {
	if timeline == firstTimeline {
		return nil
	}
	_, err := p.markUsed(ctx, tx, fmt.Sprintf(`turn < %d`, timeline-1), retireBatch)
	return err
}

// markUsed marks the first n keys that meet a condition, and returns them.
func (p *KeyPool) markUsed(ctx context.Context, tx session, condition string, n int) ([]string, error) {
	d := p.s.dialect
	first := `SELECT key FROM gathuni_pool_keys WHERE name = $1 AND ` + condition + ` ORDER BY turn` +
		d.firstRows("$2") + d.skipLocked()
	return queryAll(ctx, tx, sqlrows.ScanOne[string],
		`UPDATE gathuni_pool_keys SET turn = NULL WHERE name = $1 AND key`+d.inQuery(first)+` RETURNING key`, p.name, n)
}

// Free implements [kgs.PoolStore]. Its cost grows with the free keys only.
func (p *KeyPool) Free(ctx context.Context) (int, error) {
	timeline, err := p.s.db.timeline(ctx)
	if err != nil {
		return 0, err
	}
	var n int
	err = p.s.db.queryRow(ctx, `SELECT count(*) FROM gathuni_pool_keys WHERE name = $1 AND `+p.s.dialect.isFree(timeline),
		p.name).Scan(&n)
	return n, wrap("count free keys", err)
}
