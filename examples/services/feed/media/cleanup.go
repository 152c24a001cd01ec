package media

import (
	"context"
	"errors"
	"time"
)

const (
	// quietAfter outlasts an upload URL, a slow upload begun at its last moment, and
	// a worker's attempt. Until then a swept photo can gain files again.
	quietAfter = urlLifetime + time.Hour
	// sweepBatch is how many rows cleanup reads at once.
	sweepBatch = 100
)

// cleanUp expires unattached uploads, and removes the files that no row publishes.
// Several instances may run it at once.
func (l *Library) cleanUp(ctx context.Context) error {
	for now := after(0); ; {
		due, err := query(ctx, l.app.SQL, `sweep_at <= $1 ORDER BY sweep_at LIMIT CAST($2 AS BIGINT)`, now, sweepBatch)
		for _, photo := range due {
			err = errors.Join(err, l.sweep(ctx, photo))
			if ctx.Err() != nil {
				break
			}
		}
		if err != nil || len(due) == 0 {
			return err
		}
	}
}

// sweep moves a due row on by one step.
func (l *Library) sweep(ctx context.Context, photo row) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if photo.status == waiting {
		// Either this or an attach changes the row, and the file goes only once this has.
		return l.write(ctx, `UPDATE media SET status = 'deleted', quiet_at = $1 WHERE id = $2 AND status = 'waiting'`, after(quietAfter), photo.id)
	}
	quiet := photo.quietAt <= after(0)
	if err := l.app.Blobs.Delete(ctx, photo.uploadKey); err != nil {
		return err
	}
	for file, err := range l.app.Blobs.List(ctx, folderOf(photo.id)) {
		if err == nil && !photo.publishes(file.Key) {
			err = l.app.Blobs.Delete(ctx, file.Key)
		}
		if err != nil {
			return err
		}
	}
	// A row that has changed since it was read is due again, and stays so.
	const unchanged = ` WHERE id = $1 AND status = $2 AND sweep_at = $3`
	step := `UPDATE media SET sweep_at = quiet_at`
	if quiet && photo.status == deleted {
		step = `DELETE FROM media`
	} else if quiet {
		step = `UPDATE media SET sweep_at = NULL`
	}
	return l.write(ctx, step+unchanged, photo.id, photo.status, photo.sweepAt)
}
