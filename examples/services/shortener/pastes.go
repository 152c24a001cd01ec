package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"
	"time"

	"github.com/gathuni/gathuni/examples/services/internal/accounts"
	"github.com/gathuni/gathuni/examples/services/internal/app"
	"github.com/gathuni/gathuni/examples/services/internal/blob"
	"github.com/gathuni/gathuni/examples/services/internal/web"
)

const (
	maxPasteBytes = 10 << 20
	// transferTimeout limits the upload or download of a paste.
	transferTimeout = app.UploadTimeout
	plainText       = "text/plain; charset=utf-8"
)

func (s *service) paste(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	// A zone such as +06:00 that was not escaped arrives with a space for its sign.
	l, err := newLink(accounts.From(r).ID, query.Get("custom_alias"), strings.ReplaceAll(query.Get("expires_at"), " ", "+"))
	if err != nil {
		return err
	}
	text, err := pastedText(w, r)
	if err != nil {
		return err
	}
	body := bufio.NewReader(http.MaxBytesReader(w, io.NopCloser(text), maxPasteBytes))
	if _, err := body.Peek(1); errors.Is(err, io.EOF) {
		return web.Errorf(http.StatusBadRequest, "the paste is empty")
	} else if err != nil {
		return err
	}
	if err := s.createPaste(r.Context(), &l, body); err != nil {
		return err
	}
	return web.WriteJSON(w, http.StatusCreated, s.describe(r, l, 0))
}

var errForm = web.Errorf(http.StatusBadRequest, "a form must be whole, and have the paste as its one field; an alias and an expiry go in the URL")

// pastedText returns the body, or the one field of a form such as curl -F sends.
func pastedText(w http.ResponseWriter, r *http.Request) (io.Reader, error) {
	const maxFormBytes = maxPasteBytes + 64<<10
	if r.ContentLength > maxFormBytes {
		return nil, &http.MaxBytesError{Limit: maxPasteBytes}
	}
	mediaType, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if mediaType != "multipart/form-data" {
		return r.Body, nil
	}
	form := multipart.NewReader(http.MaxBytesReader(w, r.Body, maxFormBytes), params["boundary"])
	field, err := form.NextPart()
	if err != nil {
		return nil, errors.Join(err, errForm)
	}
	return onlyField{form, field}, nil
}

// An onlyField reads a form's first field, and fails at its end unless the form ends too.
type onlyField struct {
	form  *multipart.Reader
	field io.Reader
}

//nolint:errorlint // a wrapped io.EOF is a form that was cut short
func (f onlyField) Read(p []byte) (int, error) {
	n, err := f.field.Read(p)
	if err == io.EOF {
		_, err = f.form.NextPart()
		err = cmp.Or[error](err, errForm)
	}
	if err != nil && err != io.EOF {
		err = errors.Join(err, errForm) // the body's own problem comes first, if it has one
	}
	return n, err
}

// createPaste notes the upload, then stores the blob, then the link. Wherever it
// stops, the note leads cleanup to the blob.
func (s *service) createPaste(ctx context.Context, l *link, text io.Reader) (err error) {
	l.BlobKey = "pastes/" + strings.ToLower(rand.Text())
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	noting, cancel := context.WithTimeout(ctx, web.Timeout)
	defer cancel()
	if _, err := s.app.SQL.ExecContext(noting, `INSERT INTO uploads (blob_key, check_at) VALUES ($1, $2)`,
		l.BlobKey, time.Now().Add(3*transferTimeout).UnixMicro()); err != nil {
		return err
	}
	if l.Size, err = s.app.Blobs.Put(ctx, l.BlobKey, text, blob.Headers{ContentType: plainText}); err != nil {
		return err
	}
	ctx, cancel = context.WithTimeout(ctx, web.Timeout)
	defer cancel()
	err = s.create(ctx, l)
	if _, refused := errors.AsType[*web.Problem](err); refused { // after any other error the link may exist
		_ = s.app.Blobs.Delete(ctx, l.BlobKey) // cleanup tries again
	}
	return err
}

func (s *service) raw(w http.ResponseWriter, r *http.Request) {
	e := s.open(w, r, time.Now())
	if e == nil {
		return
	}
	if !e.isPaste() {
		web.Fail(w, r, web.Errorf(http.StatusNotFound, "this code is a link, not a paste"))
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), transferTimeout)
	defer cancel()
	opening := time.AfterFunc(web.Timeout, cancel)
	text, _, err := s.app.Blobs.Open(ctx, e.BlobKey)
	opening.Stop()
	if errors.Is(err, blob.ErrNotFound) {
		// Cleanup may have been quicker than the cache. If not, the store is at fault.
		if l, failed := s.store.get(ctx, e.Code); failed == nil && l.status(time.Now()) != active {
			s.refuse(w, r, l.Code, l.status(time.Now()))
			return
		}
	}
	if err != nil {
		web.Fail(w, r, fmt.Errorf("paste %s: %w", e.Code, err))
		return
	}
	defer text.Close()
	h := w.Header()
	h.Set("Content-Type", plainText)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Content-Security-Policy", "sandbox")
	h.Set("Cache-Control", "no-store")
	http.ServeContent(w, r, "", time.Time{}, text)
}
