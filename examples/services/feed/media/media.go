package media

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/gathuni/gathuni/examples/services/internal/app"
	"github.com/gathuni/gathuni/examples/services/internal/blob"
	"github.com/gathuni/gathuni/examples/services/internal/web"
)

const (
	// MaxUploadBytes limits an uploaded file.
	MaxUploadBytes = 20 << 20
	// MaxPixels limits a photo's width times its height. A phone's "50 megapixels"
	// are a little over 50 million.
	MaxPixels = 52_000_000
	// MaxSide limits a photo's width and its height.
	MaxSide = 30_000
	// MaxPerPost limits the photos of a post.
	MaxPerPost = 4
)

// ErrInvalid reports a bad setting.
var ErrInvalid = errors.New("media: invalid argument")

//go:embed schema
var schema embed.FS

// Options configures a [Library]. Zero fields mean the defaults.
type Options struct {
	// CDN is the base URL of published files, in front of this service or its bucket.
	// Without it their URLs are paths on this service.
	CDN string
	// Worker makes this process resize and clean up, and API makes it serve the routes.
	Worker, API bool
	// CleanupInterval is the time between cleanups, by default a minute. UploadTTL is
	// the age at which an unattached upload goes, by default an hour.
	CleanupInterval, UploadTTL time.Duration
	// Limit, if not nil, guards the route that signs uploads, once the user is known.
	Limit web.Middleware
}

// A Library is the table "media" and its files. It is safe for concurrent use.
type Library struct {
	app     *app.App
	opts    Options
	uploads *blob.Uploads
	origins []string
	// files and pixels bound the memory of the photos in work.
	files, pixels *semaphore.Weighted
}

// Open creates the table if need be, and adds the routes and workers to a.
func Open(ctx context.Context, a *app.App, opts Options) (*Library, error) {
	if opts.CleanupInterval < 0 || opts.UploadTTL < 0 {
		return nil, fmt.Errorf("%w: the cleanup interval and the upload TTL cannot be negative", ErrInvalid)
	}
	opts.CleanupInterval, opts.UploadTTL = cmp.Or(opts.CleanupInterval, time.Minute), cmp.Or(opts.UploadTTL, time.Hour)
	opts.CDN = strings.TrimRight(opts.CDN, "/")
	cdn, err := url.Parse(opts.CDN)
	if opts.CDN != "" && (err != nil || cdn.Scheme != "http" && cdn.Scheme != "https" || cdn.Host == "" || strings.ContainsAny(opts.CDN, "?#@")) {
		return nil, fmt.Errorf("%w: the CDN's URL must be like https://HOST or https://HOST/FOLDER", ErrInvalid)
	}
	files, _ := fs.Sub(schema, "schema")
	if err := a.SQL.Migrate(ctx, files, "media"); err != nil {
		return nil, err
	}
	secret, err := a.Secret(ctx, "uploads")
	if err != nil {
		return nil, err
	}
	l := &Library{
		app: a, opts: opts, uploads: blob.NewUploads(a.Blobs, uploadPath, secret),
		files: semaphore.NewWeighted(maxInWork), pixels: semaphore.NewWeighted(MaxPixels),
	}
	sample, err := l.uploads.URL(ctx, uploadFolder, 1, urlLifetime)
	if err != nil {
		return nil, err
	}
	for _, u := range []*url.URL{sample, cdn} {
		if u.Host != "" {
			l.origins = append(l.origins, u.Scheme+"://"+u.Host)
		}
	}
	if opts.API {
		l.addRoutes(!sample.IsAbs())
	}
	if opts.Worker {
		a.Every("clean up media", opts.CleanupInterval, l.cleanUp)
		if err := a.Log.Subscribe(topic, "resize", l.process); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// Origins returns the other hosts that a page uploads to or shows images from.
func (l *Library) Origins() []string { return l.origins }

// write commits one statement.
func (l *Library) write(ctx context.Context, query string, args ...any) error {
	_, err := l.app.SQL.ExecContext(ctx, query, args...)
	return err
}

// after returns the time d from now, as the table keeps it.
func after(d time.Duration) int64 { return time.Now().Add(d).UnixMicro() }
