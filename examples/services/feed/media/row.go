package media

import (
	"context"
	"net/http"
	"slices"

	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/internal/sqlrows"
)

// A row is one photo in the table.
type row struct {
	id, owner, postID         int64
	sweepAt, quietAt          int64
	uploadKey, status, reason string
	crashes, width, height    int
	keys                      [sizes]string
}

func query(ctx context.Context, db sqlrows.Querier, where string, args ...any) ([]row, error) {
	return sqlrows.QueryAll(ctx, db, scanRow, `
		SELECT id, owner_id, coalesce(post_id, 0), coalesce(sweep_at, 0), quiet_at,
			upload_key, status, reason, crashes, width, height, thumbnail, medium, original
		FROM media WHERE `+where, args...)
}

func scanRow(rows sqlrows.Row) (r row, err error) {
	err = rows.Scan(&r.id, &r.owner, &r.postID, &r.sweepAt, &r.quietAt, &r.uploadKey, &r.status, &r.reason, &r.crashes,
		&r.width, &r.height, &r.keys[thumbnail], &r.keys[medium], &r.keys[original])
	return r, err
}

// find returns a photo's row. A photo with no row counts as deleted.
func find(ctx context.Context, db sqlrows.Querier, id int64) (row, error) {
	found, err := query(ctx, db, `id = $1`, id)
	if len(found) == 0 {
		return row{id: id, status: deleted}, err
	}
	return found[0], err
}

func (r row) publishes(key string) bool { return r.status == ready && slices.Contains(r.keys[:], key) }

func (r row) attachable(owner int64) error {
	switch {
	case r.status == deleted:
		return web.Errorf(http.StatusBadRequest, "a photo's upload has expired or is unknown; send it again").In("media_ids")
	case r.owner != owner:
		return web.Errorf(http.StatusForbidden, "a photo is someone else's upload").In("media_ids")
	case r.status != waiting:
		return web.Errorf(http.StatusConflict, "a photo is already in a post").In("media_ids")
	}
	return nil
}
