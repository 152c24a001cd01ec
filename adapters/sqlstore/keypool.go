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

// Add implements [kgs.PoolStore]. A key is 1 to [MaxNameBytes] of UTF-8 without NUL.
func (p *KeyPool) Add(ctx context.Context, keys []string) (int, error) {
	for _, key := range keys {
		if err := checkShortText(kgs.ErrInvalid, "key", key); err != nil {
			return 0, err
		}
	}
	// Adds that share keys meet them in the same order, and so cannot deadlock.
	d := p.s.dialect
	added, err := p.s.exec(ctx, `
		INSERT INTO gathuni_pool_keys (name, key, turn)
		SELECT CAST($1 AS TEXT), value, random() FROM `+d.textRows("$2")+` AS l WHERE TRUE ORDER BY pos
		ON CONFLICT DO NOTHING`, p.name, d.texts(slices.Sorted(slices.Values(keys))))
	if err != nil {
		return 0, wrap("add keys", err)
	}
	return int(added), nil
}

// Claim implements [kgs.PoolStore]. Callers pass over each other's rows instead
// of waiting for them.
func (p *KeyPool) Claim(ctx context.Context, n int) ([]string, error) {
	if n < 1 || n > kgs.MaxBundleSize {
		return nil, fmt.Errorf("%w: bundle size %d is not from 1 to %d", kgs.ErrInvalid, n, kgs.MaxBundleSize)
	}
	d := p.s.dialect
	free := `SELECT key FROM gathuni_pool_keys WHERE name = $1 AND turn IS NOT NULL ORDER BY turn` + d.firstRows("$2") + d.skipLocked()
	var keys []string
	err := p.s.issue(ctx, func(tx session) (err error) {
		keys, err = queryAll(ctx, tx, sqlrows.ScanOne[string],
			`UPDATE gathuni_pool_keys SET turn = NULL WHERE name = $1 AND key`+d.inQuery(free)+` RETURNING key`, p.name, n)
		return wrap("claim keys", err)
	})
	if err != nil {
		return nil, err
	}
	// Rows come back sorted, which would make each key a hint to the next.
	rand.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	return keys, nil
}

// Free implements [kgs.PoolStore]. Its cost grows with the free keys only.
func (p *KeyPool) Free(ctx context.Context) (n int, err error) {
	err = p.s.db.queryRow(ctx, `SELECT count(*) FROM gathuni_pool_keys WHERE name = $1 AND turn IS NOT NULL`, p.name).Scan(&n)
	return n, wrap("count free keys", err)
}
