package main

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/gathuni/gathuni/internal/sqlrows"
)

// cleanupBatch is the most rows in one step of cleanup, so that none holds locks for long.
const cleanupBatch = 10_000

// cleanUp frees the URLs and blobs of expired and deleted links. Their rows stay, to
// answer 410 and to keep the codes taken. Instances may run it at the same time.
func (s *service) cleanUp(ctx context.Context) (err error) {
	now := time.Now().UnixMicro()
	inBatches := func(step func(context.Context) (int, error)) {
		for n := cleanupBatch; n == cleanupBatch; {
			ctx, cancel := context.WithTimeout(ctx, transferTimeout)
			var failed error
			n, failed = step(ctx)
			cancel()
			err = errors.Join(err, failed)
		}
	}
	for _, shard := range s.store.shards {
		inBatches(func(ctx context.Context) (int, error) { return shard.purgeURLs(ctx, now) })
		inBatches(func(ctx context.Context) (int, error) { return s.purgePastes(ctx, shard, now) })
	}
	inBatches(func(ctx context.Context) (int, error) { return s.purgeOrphans(ctx, now) })
	return err
}

// purgeURLs tells no cache, since each visit checks the expiry for itself.
func (s *shard) purgeURLs(ctx context.Context, now int64) (int, error) {
	// With the limit as an argument, Postgres's generic plan expects a share of the table, and scans it all.
	return rowsChanged(s.ExecContext(ctx, `
		UPDATE links SET long_url = '', purge_at = NULL WHERE (folded, twin) IN (
			SELECT folded, twin FROM links WHERE purge_at <= $1 AND blob_key = '' ORDER BY purge_at LIMIT `+strconv.Itoa(cleanupBatch)+`)`, now))
}

// purgePastes deletes each blob before it forgets the key, so a crash loses track of none.
func (s *service) purgePastes(ctx context.Context, shard *shard, now int64) (int, error) {
	pastes, err := shard.links(ctx, `purge_at <= $1 AND blob_key <> '' ORDER BY purge_at LIMIT $2`, now, cleanupBatch)
	for _, l := range pastes {
		if err := s.app.Blobs.Delete(ctx, l.BlobKey); err != nil {
			return 0, err
		}
		if _, err := shard.ExecContext(ctx, `UPDATE links SET blob_key = '', purge_at = NULL WHERE folded = $1 AND code = $2`, fold(l.Code), l.Code); err != nil {
			return 0, err
		}
	}
	return len(pastes), err
}

// purgeOrphans deletes the blobs of uploads that ended long ago with no link.
func (s *service) purgeOrphans(ctx context.Context, now int64) (int, error) {
	keys, err := sqlrows.QueryAll(ctx, s.app.SQL, sqlrows.ScanOne[string],
		`SELECT blob_key FROM uploads WHERE check_at <= $1 ORDER BY check_at LIMIT $2`, now, cleanupBatch)
	for _, key := range keys {
		used, err := s.store.usesBlob(ctx, key)
		if err == nil && !used {
			err = s.app.Blobs.Delete(ctx, key)
		}
		if err == nil {
			_, err = s.app.SQL.ExecContext(ctx, `DELETE FROM uploads WHERE blob_key = $1`, key)
		}
		if err != nil {
			return 0, err
		}
	}
	return len(keys), err
}

func (s *store) usesBlob(ctx context.Context, key string) (bool, error) {
	for _, shard := range s.shards {
		// The second condition lets the query use the partial index.
		if links, err := shard.links(ctx, `blob_key = $1 AND blob_key <> ''`, key); err != nil || len(links) > 0 {
			return true, err
		}
	}
	return false, nil
}
