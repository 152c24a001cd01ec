package main

import (
	"context"
	"database/sql"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/examples/services/internal/app"
)

// maxReplicaLag is how far behind a replica may be and still be read.
const maxReplicaLag = time.Second

// A replica is read only while it is known to be close behind its primary. A paused
// one would otherwise bring back links that were deleted long ago.
type replica struct {
	db, primary *sql.DB
	trustedTill atomic.Pointer[time.Time]

	// mark is where the primary's write-ahead log ended at markedAt. Only check uses them.
	mark     string
	markedAt time.Time
}

func watchReplica(a *app.App, shard app.Shard) *replica {
	if shard.Replica == nil {
		return nil
	}
	r := &replica{db: shard.Replica, primary: shard.DB()}
	a.Every("watch a replica", maxReplicaLag/4, r.check)
	return r
}

// check sees whether the replica has replayed the last mark, and then sets a new one.
// A server that does not answer needs no error: the trust just runs out.
func (r *replica) check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, maxReplicaLag)
	defer cancel()
	var reached bool
	if r.mark != "" && r.db.QueryRowContext(ctx, `SELECT pg_last_wal_replay_lsn() >= $1::text::pg_lsn`, r.mark).Scan(&reached) == nil && reached {
		r.trustedTill.Store(new(r.markedAt.Add(maxReplicaLag)))
	}
	if reached || time.Since(r.markedAt) > maxReplicaLag {
		r.mark, r.markedAt = "", time.Now()
		_ = r.primary.QueryRowContext(ctx, `SELECT pg_current_wal_lsn()::text`).Scan(&r.mark)
	}
	return nil
}

// findAll returns what the replica has of the links, if it is there and is trusted.
func (r *replica) findAll(ctx context.Context, lookups []*lookup) []link {
	if r == nil {
		return nil
	}
	if till := r.trustedTill.Load(); till == nil || time.Now().After(*till) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, maxReplicaLag/2)
	defer cancel()
	links, err := findAll(ctx, r.db, sqlstore.Postgres, lookups)
	if err != nil {
		r.trustedTill.Store(nil)
	}
	return links
}
