package media

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path"
	"time"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/examples/services/internal/blob"
	"github.com/gathuni/gathuni/examples/services/internal/web"
)

const (
	topic = "media"
	// maxInWork limits the files that one process holds in memory.
	maxInWork = 4
	// workTimeout limits one attempt at a photo.
	workTimeout = 5 * time.Minute
	// maxCrashes is how often a process may die while decoding a photo before the
	// photo is blamed.
	maxCrashes = 5
	// cacheControl bounds how long a CDN or a browser shows a deleted photo. The bytes
	// never change, so asking again each hour costs only a 304.
	cacheControl = "public, max-age=3600, must-revalidate"
)

// attached is the payload of the event that starts the work.
type attached struct {
	Version int   `json:"version"`
	ID      int64 `json:"media_id,string"`
}

// A refusal is what is wrong with a file, in words for its owner. No retry cures it.
type refusal string

func (r refusal) Error() string { return string(r) }

// process publishes or rejects an attached upload. If it runs twice, even at once,
// the first to update the row wins, and cleanup removes any other files.
func (l *Library) process(ctx context.Context, e events.Event) error {
	event, err := events.Decode[attached](e)
	if err != nil {
		return err
	}
	if err := l.files.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.files.Release(1)
	ctx, cancel := context.WithTimeout(ctx, workTimeout)
	defer cancel()
	photo, err := find(ctx, l.app.SQL, event.ID)
	if err != nil || photo.status != processing {
		return err
	}
	photo.status = ready
	err = l.publish(ctx, &photo)
	if reason, refused := errors.AsType[refusal](err); refused {
		photo.status, photo.reason = rejected, string(reason)
	} else if err != nil {
		return err
	}
	if err := l.write(ctx, `
		UPDATE media SET status = $1, reason = $2, width = $3, height = $4,
			thumbnail = $5, medium = $6, original = $7, sweep_at = $8, quiet_at = $9
		WHERE id = $10 AND status = 'processing'`,
		photo.status, photo.reason, photo.width, photo.height,
		photo.keys[thumbnail], photo.keys[medium], photo.keys[original], after(0), after(quietAfter), photo.id); err != nil {
		return err
	}
	// If the post went meanwhile, its files may have been swept before these were written.
	return l.write(ctx, `UPDATE media SET sweep_at = $1 WHERE id = $2 AND status = 'deleted'`, after(0), photo.id)
}

// publish stores the three sizes, and notes them in photo.
func (l *Library) publish(ctx context.Context, photo *row) error {
	if photo.crashes >= maxCrashes {
		return refusal("the image could not be processed")
	}
	file, err := l.readUpload(ctx, photo.uploadKey)
	if err != nil {
		return err
	}
	source, err := inspect(file)
	if err != nil {
		return err
	}
	made, err := l.renderInTurn(ctx, photo.id, source)
	if err != nil {
		return err
	}
	photo.width, photo.height = made.width, made.height
	for size, file := range made.files {
		hash := sha256.Sum256(file.data)
		key := fmt.Sprintf("%s/%s-%x%s", folderOf(photo.id), sizeNames[size], hash[:16], file.extension)
		if _, err := l.app.Blobs.Put(ctx, key, bytes.NewReader(file.data), headersOf(key)); err != nil {
			return err
		}
		photo.keys[size] = key
	}
	return nil
}

// readUpload reads the file once, so what is inspected is what is decoded even if
// its owner replaces it.
func (l *Library) readUpload(ctx context.Context, key string) ([]byte, error) {
	object, info, err := l.app.Blobs.Open(ctx, key)
	if errors.Is(err, blob.ErrNotFound) {
		return nil, refusal("the uploaded file is gone")
	} else if err != nil {
		return nil, err
	}
	defer object.Close()
	if info.Size > MaxUploadBytes {
		return nil, refusal("the file is over " + web.Size(MaxUploadBytes))
	}
	file := make([]byte, info.Size)
	_, err = io.ReadFull(object, file)
	return file, err
}

// renderInTurn waits until there is room for the pixels. It counts the attempt as a
// crash until it ends, so a photo that exhausts memory or time cannot do so for ever.
func (l *Library) renderInTurn(ctx context.Context, id int64, s source) (rendering, error) {
	pixels := int64(s.width) * int64(s.height)
	if err := l.pixels.Acquire(ctx, pixels); err != nil {
		return rendering{}, err
	}
	defer l.pixels.Release(pixels)
	if err := l.write(ctx, `UPDATE media SET crashes = crashes + 1 WHERE id = $1`, id); err != nil {
		return rendering{}, err
	}
	made, err := s.render()
	return made, errors.Join(err, l.write(ctx, `UPDATE media SET crashes = 0 WHERE id = $1`, id))
}

// folderOf holds a photo's published files, in the store and in URLs alike.
func folderOf(id int64) string { return fmt.Sprint("media/", id) }

func headersOf(key string) blob.Headers {
	headers := blob.Headers{ContentType: "image/jpeg", CacheControl: cacheControl}
	if path.Ext(key) == ".png" {
		headers.ContentType = "image/png"
	}
	return headers
}
