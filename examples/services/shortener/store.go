package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/examples/services/internal/app"
	"github.com/gathuni/gathuni/examples/services/internal/sqlparts"
	"github.com/gathuni/gathuni/internal/sqlrows"
	"github.com/gathuni/gathuni/kgs"
	"github.com/gathuni/gathuni/pagination"
)

// A store is the table "links", spread over the shards.
//
// An alias answers to every letter case and a generated code only to its own. So all
// codes that fold alike share a shard and the first column of the primary key. The
// first to arrive takes twin = "". An alias must be that first one, and a generated
// code may follow only another generated code. Neither kind can then hide the other.
type store struct{ shards []*shard }

type shard struct {
	*sqlstore.Store
	name    string
	misses  *app.Gate // admits the visits that no cache can answer
	replica *replica  // nil if there is none
}

const (
	linkColumns = `code, alias, id, owner, long_url, blob_key, size, permanent, created_at, expires_at, deleted, blocked, version`
	selectLinks = `SELECT ` + linkColumns + ` FROM links WHERE `
)

func scanLink(row sqlrows.Row) (l link, err error) {
	err = row.Scan(&l.Code, &l.Alias, &l.ID, &l.Owner, &l.LongURL, &l.BlobKey, &l.Size, &l.Permanent,
		&l.CreatedAt, &l.ExpiresAt, &l.Deleted, &l.Blocked, &l.Version)
	if errors.Is(err, sql.ErrNoRows) {
		err = errUnknown
	}
	return l, err
}

func openStore(ctx context.Context, a *app.App) (*store, error) {
	schema, _ := fs.Sub(files, "schema")
	s := new(store)
	for i, db := range a.Shards {
		if err := db.Migrate(ctx, schema, "links"); err != nil {
			return nil, err
		}
		s.shards = append(s.shards, &shard{db.Store, strconv.Itoa(i), a.NewGate(), watchReplica(a, db)})
	}
	return s, a.SQL.Migrate(ctx, schema, "unsharded")
}

func (s *store) shardOf(code string) *shard {
	return s.shards[xxhash.Sum64String(fold(code))%uint64(len(s.shards))]
}

// get reads a link from its primary, or returns errUnknown.
func (s *store) get(ctx context.Context, code string) (link, error) {
	if !wellFormed(code) {
		return link{}, errUnknown
	}
	return scanLink(s.shardOf(code).QueryRowContext(ctx, selectLinks+`folded = $1 AND (alias OR code = $2)`, fold(code), code))
}

// findAll returns every link whose code folds like one of the lookups'.
func findAll(ctx context.Context, db sqlrows.Querier, dialect sqlstore.Dialect, lookups []*lookup) ([]link, error) {
	folded := make([]string, len(lookups))
	for i, wanted := range lookups {
		folded[i] = fold(wanted.code)
	}
	inList, list := sqlparts.In(dialect, folded)
	return sqlrows.QueryAll(ctx, db, scanLink, selectLinks+`folded`+inList, list)
}

// insert stores l, or returns [kgs.ErrTaken].
//
// A new alias counts as a change, since caches may hold an earlier link of that name
// which a failover lost.
func (s *store) insert(ctx context.Context, l link) error {
	twins := []string{"", l.Code}
	if l.Alias {
		twins = twins[:1]
	}
	purgeAt := sql.NullInt64{Int64: l.ExpiresAt, Valid: l.ExpiresAt != 0}
	changedAt := sql.NullInt64{Int64: time.Now().UnixMicro(), Valid: l.Alias}
	for _, twin := range twins {
		inserted, err := rowsChanged(s.shardOf(l.Code).ExecContext(ctx, `
			INSERT INTO links (folded, code, twin, alias, id, owner, long_url, blob_key, size, permanent,
				created_at, expires_at, purge_at, version, changed_at)
			SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15
			WHERE NOT EXISTS (SELECT 1 FROM links WHERE folded = $1 AND (alias OR code = $2))
			ON CONFLICT DO NOTHING`,
			fold(l.Code), l.Code, twin, l.Alias, l.ID, l.Owner, l.LongURL, l.BlobKey, l.Size, l.Permanent,
			l.CreatedAt, l.ExpiresAt, purgeAt, l.Version, changedAt))
		if err != nil || inserted > 0 {
			return err
		}
	}
	return kgs.ErrTaken
}

// update applies edit to the link with exactly this code, as its next version.
//
// Versions keep up with the clock. After a failover the caches may hold a link or a
// change that the database lost, and whatever is written later must outrank it.
func (s *store) update(ctx context.Context, code string, edit func(*link) error) (l link, err error) {
	err = s.shardOf(code).Write(ctx, func(tx *sqlstore.WriteTx) error {
		now := time.Now().UnixMicro()
		if l, err = scanLink(tx.QueryRowContext(ctx, `
			UPDATE links SET changed_at = $1, version = CASE WHEN version < $1 THEN $1 ELSE version + 1 END
			WHERE folded = $2 AND code = $3 RETURNING `+linkColumns,
			now, fold(code), code)); err != nil {
			return err
		}
		if err := edit(&l); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `
			UPDATE links SET long_url = $1, deleted = $2, blocked = $3, purge_at = CASE WHEN $2 THEN $4 ELSE purge_at END
			WHERE folded = $5 AND code = $6`, l.LongURL, l.Deleted, l.Blocked, now, fold(code), code)
		return err
	})
	return l, err
}

// newestFirst is the order of every list.
var newestFirst, _ = pagination.NewOrder(pagination.Dollar, pagination.Column[int64]{Name: "id", Desc: true, Value: func(id int64) any { return id }})

// listed returns the fetch of the links that meet a condition and are not deleted. A
// page asks every shard.
func (s *store) listed(where string, args ...any) pagination.Fetch[link, int64] {
	return func(ctx context.Context, seek pagination.Seek[int64]) (all []link, _ error) {
		clause, err := newestFirst.SQL(seek, args...)
		if err != nil {
			return nil, err
		}
		for _, shard := range s.shards {
			links, err := shard.links(ctx, where+` AND NOT deleted AND `+clause.String(), clause.Args...)
			if err != nil {
				return nil, err
			}
			all = append(all, links...)
		}
		// The API gives out no cursor that leads backward.
		slices.SortFunc(all, func(a, b link) int { return cmp.Compare(b.ID, a.ID) })
		return all[:min(len(all), seek.Limit)], nil
	}
}

func (s *shard) links(ctx context.Context, where string, args ...any) ([]link, error) {
	return sqlrows.QueryAll(ctx, s.Store, scanLink, selectLinks+where, args...)
}

func rowsChanged(result sql.Result, err error) (int, error) {
	if err != nil {
		return 0, err
	}
	n, err := result.RowsAffected()
	return int(n), err
}
