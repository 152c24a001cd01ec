package media

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/examples/services/internal/blob"
	"github.com/gathuni/gathuni/examples/services/internal/sqlparts"
	"github.com/gathuni/gathuni/examples/services/internal/web"
)

// The statuses of a row. Clients see only the middle three.
const (
	waiting    = "waiting"
	processing = "processing"
	ready      = "ready"
	rejected   = "rejected"
	deleted    = "deleted"
)

// An Image is one photo of a post, as clients see it.
type Image struct {
	MediaID string `json:"media_id"`
	// Status is "processing", "ready" or "rejected".
	Status string `json:"status"`
	// Reason says why the file was rejected.
	Reason string `json:"reason,omitempty"`
	// Width and Height are the upright original's.
	Width        int    `json:"width,omitempty"`
	Height       int    `json:"height,omitempty"`
	ThumbnailURL string `json:"thumbnail_url,omitempty"`
	MediumURL    string `json:"medium_url,omitempty"`
	OriginalURL  string `json:"original_url,omitempty"`
}

// Settled reports whether the image will never change again, and so can be cached.
func (i Image) Settled() bool { return i.Status != processing }

// Check returns a problem unless owner has uploaded each file and may attach it. Call
// it before the transaction of [Library.Attach], as it waits for object storage.
func (l *Library) Check(ctx context.Context, owner int64, ids []string) error {
	numbers, err := parseIDs(ids)
	if err != nil {
		return err
	}
	for _, id := range numbers {
		photo, err := find(ctx, l.app.SQL, id)
		if err != nil {
			return err
		}
		if err := photo.attachable(owner); err != nil {
			return err
		}
		file, _, err := l.app.Blobs.Open(ctx, photo.uploadKey)
		if errors.Is(err, blob.ErrNotFound) {
			// Another post may have taken it, and cleanup the file, since the row was read.
			photo, err = find(ctx, l.app.SQL, id)
			return cmp.Or[error](err, photo.attachable(owner),
				web.Errorf(http.StatusBadRequest, "a photo has not been uploaded yet").In("media_ids"))
		} else if err != nil {
			return err
		}
		file.Close()
	}
	return nil
}

// Attach gives uploads to a post, in the order of ids, or returns a problem. The
// caller adds the events to the outbox in the same transaction.
func (l *Library) Attach(ctx context.Context, tx *sqlstore.WriteTx, owner, postID int64, ids []string) ([]events.Event, error) {
	numbers, err := parseIDs(ids)
	if err != nil {
		return nil, err
	}
	var work []events.Event
	for _, id := range slices.Sorted(slices.Values(numbers)) { // one order of locks, so no deadlock
		err := tx.QueryRowContext(ctx, `
			UPDATE media SET status = 'processing', post_id = $1, place = $2, sweep_at = NULL
			WHERE id = $3 AND owner_id = $4 AND status = 'waiting' RETURNING id`,
			postID, slices.Index(numbers, id), id, owner).Scan(&id)
		if errors.Is(err, sql.ErrNoRows) {
			var photo row
			if photo, err = find(ctx, tx, id); err == nil {
				err = photo.attachable(owner) // never nil: no row goes back to waiting
			}
		}
		if err != nil {
			return nil, err
		}
		event, err := events.New(topic, strconv.FormatInt(id, 10), "media_attached", attached{Version: 1, ID: id})
		if err != nil {
			return nil, err
		}
		work = append(work, event)
	}
	return work, nil
}

// Detach stops serving a deleted post's images, and leaves their files to cleanup.
func (l *Library) Detach(ctx context.Context, tx *sqlstore.WriteTx, postID int64) error {
	_, err := tx.ExecContext(ctx, `UPDATE media SET status = 'deleted', post_id = NULL, sweep_at = $1, quiet_at = $2 WHERE post_id = $3`,
		after(0), after(quietAfter), postID)
	return err
}

// ForPosts returns the images of each post that has any, in one query.
func (l *Library) ForPosts(ctx context.Context, postIDs []int64) (map[int64][]Image, error) {
	images := map[int64][]Image{}
	if len(postIDs) == 0 {
		return images, nil
	}
	inList, list := sqlparts.In(l.app.SQL.Dialect(), postIDs)
	photos, err := query(ctx, l.app.SQL, `post_id`+inList+` ORDER BY place`, list)
	if err != nil {
		return nil, err
	}
	for _, p := range photos {
		image := Image{MediaID: strconv.FormatInt(p.id, 10), Status: p.status, Reason: p.reason, Width: p.width, Height: p.height}
		if base := l.opts.CDN + "/"; p.status == ready {
			image.ThumbnailURL, image.MediumURL, image.OriginalURL = base+p.keys[thumbnail], base+p.keys[medium], base+p.keys[original]
		}
		images[p.postID] = append(images[p.postID], image)
	}
	return images, nil
}

func parseIDs(ids []string) ([]int64, error) {
	if len(ids) > MaxPerPost {
		return nil, web.Errorf(http.StatusBadRequest, "a post can have up to %d photos", MaxPerPost).In("media_ids")
	}
	var numbers []int64
	for _, text := range ids {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, web.Errorf(http.StatusBadRequest, "there is no photo %.40q", text).In("media_ids")
		}
		if slices.Contains(numbers, id) {
			return nil, web.Errorf(http.StatusBadRequest, "a photo is listed twice").In("media_ids")
		}
		numbers = append(numbers, id)
	}
	return numbers, nil
}
