package media

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/gathuni/gathuni/examples/services/internal/accounts"
	"github.com/gathuni/gathuni/examples/services/internal/blob"
	"github.com/gathuni/gathuni/examples/services/internal/web"
)

const (
	uploadFolder = "uploads"
	// uploadPath and then a key is where the local folder takes uploads.
	uploadPath  = "/v1/media/"
	urlLifetime = 15 * time.Minute
	// transferTimeout limits the download of a published file.
	transferTimeout = 5 * time.Minute
)

func (l *Library) addRoutes(localUploads bool) {
	guards := []web.Middleware{l.app.Accounts.Require}
	if l.opts.Limit != nil {
		guards = append(guards, l.opts.Limit)
	}
	l.app.Route("POST /v1/media/upload-url", l.signUpload, guards...)
	l.app.Handle("GET /media/{id}/{file}", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := l.serve(w, r); err != nil {
			web.Fail(w, r, err)
		}
	}))
	if localUploads {
		l.app.Upload("PUT "+uploadPath+uploadFolder+"/{key}", l.uploads.Receive, l.app.ByAddress)
	}
}

func (l *Library) signUpload(w http.ResponseWriter, r *http.Request) error {
	request, err := web.ReadJSON[struct {
		Size int64 `json:"size"`
	}](w, r)
	if err != nil {
		return err
	}
	id, key, err := l.reserve(r.Context(), accounts.From(r).ID, request.Size)
	if err != nil {
		return err
	}
	target, err := l.uploads.URL(r.Context(), key, request.Size, urlLifetime)
	if err != nil {
		return err
	}
	address := target.String()
	if !target.IsAbs() {
		address = l.app.Origin(r) + address
	}
	return web.WriteJSON(w, http.StatusOK, struct {
		ID        int64  `json:"media_id,string"`
		URL       string `json:"upload_url"`
		ExpiresIn int    `json:"expires_in"`
	}{id, address, int(urlLifetime.Seconds())})
}

// Add stores a file as an upload of owner's, ready to attach.
func (l *Library) Add(ctx context.Context, owner int64, file []byte) (id string, err error) {
	number, key, err := l.reserve(ctx, owner, int64(len(file)))
	if err != nil {
		return "", err
	}
	if _, err := l.app.Blobs.Put(ctx, key, bytes.NewReader(file), blob.Headers{}); err != nil {
		return "", err
	}
	return strconv.FormatInt(number, 10), nil
}

// reserve writes an upload's row. Its key is random because its id becomes public.
func (l *Library) reserve(ctx context.Context, owner, size int64) (id int64, key string, err error) {
	switch {
	case size < 1:
		return 0, "", web.Errorf(http.StatusBadRequest, "the file is empty, or its size is missing").In("size")
	case size > MaxUploadBytes:
		return 0, "", web.Errorf(http.StatusRequestEntityTooLarge, "a photo can be up to %s", web.Size(MaxUploadBytes)).In("size")
	}
	if id, err = l.app.IDs.Next(ctx); err != nil {
		return 0, "", err
	}
	key = uploadFolder + "/" + strings.ToLower(rand.Text())
	return id, key, l.write(ctx, `INSERT INTO media (id, owner_id, upload_key, status, sweep_at) VALUES ($1, $2, $3, 'waiting', $4)`,
		id, owner, key, after(l.opts.UploadTTL))
}

// serve answers with a file only while a row names it as published.
func (l *Library) serve(w http.ResponseWriter, r *http.Request) error {
	missing := web.Errorf(http.StatusNotFound, "there is no such image")
	id, err := web.PathID(r, "id")
	if err != nil {
		return missing
	}
	ctx, cancel := context.WithTimeout(r.Context(), transferTimeout)
	defer cancel()
	opening := time.AfterFunc(web.Timeout, cancel)
	defer opening.Stop()
	photo, err := find(ctx, l.app.SQL, id)
	if err != nil {
		return err
	}
	key := folderOf(id) + "/" + r.PathValue("file")
	if !photo.publishes(key) {
		return missing
	}
	file, _, err := l.app.Blobs.Open(ctx, key)
	if errors.Is(err, blob.ErrNotFound) {
		return missing
	} else if err != nil {
		return err
	}
	defer file.Close()
	opening.Stop()
	headers := headersOf(key)
	w.Header().Set("Content-Type", headers.ContentType)
	w.Header().Set("Cache-Control", headers.CacheControl)
	w.Header().Set("ETag", strconv.Quote(path.Base(key)))
	w.Header().Set("X-Content-Type-Options", "nosniff")
	http.ServeContent(w, r, "", time.Time{}, file)
	return nil
}
