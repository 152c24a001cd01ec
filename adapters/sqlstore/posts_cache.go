package sqlstore

import "context"

// SwapCacheRecord implements [github.com/gathuni/gathuni/timeline.Posts].
func (p *Posts) SwapCacheRecord(ctx context.Context, old, next string) (string, error) {
	record, err := p.cacheRecord(ctx)
	if err != nil || record != old || next == old {
		return record, err
	}
	_, err = p.s.exec(ctx, `
		INSERT INTO gathuni_cache_record AS c (id, record) VALUES (1, $2)
		ON CONFLICT (id) DO UPDATE SET record = excluded.record WHERE c.record = $1`, old, next)
	if err != nil {
		return "", wrap("write the cache record", err)
	}
	return p.cacheRecord(ctx)
}

func (p *Posts) cacheRecord(ctx context.Context) (record string, err error) {
	err = p.s.db.queryRow(ctx, `SELECT COALESCE(max(record), '') FROM gathuni_cache_record`).Scan(&record)
	return record, wrap("read the cache record", err)
}
