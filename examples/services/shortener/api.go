package main

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/mail"
	"strings"
	"time"

	"github.com/gathuni/gathuni/examples/services/internal/accounts"
	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/kgs"
	"github.com/gathuni/gathuni/pagination"
)

const (
	maxEmailBytes = 254
	maxPageSize   = 100
)

// linkJSON is a link as its owner sees it.
type linkJSON struct {
	Code        string    `json:"code"`
	ShortURL    string    `json:"short_url"`
	Kind        string    `json:"kind"`
	LongURL     string    `json:"long_url,omitempty"`
	Size        int64     `json:"size,omitempty"`
	Permanent   bool      `json:"permanent"`
	Status      string    `json:"status"`
	CreatedAt   time.Time `json:"created_at"`
	ExpiresAt   time.Time `json:"expires_at,omitzero"`
	TotalClicks int64     `json:"total_clicks"`
}

func (s *service) describe(r *http.Request, l link, clicks int64) linkJSON {
	l = s.targets.screen(l)
	j := linkJSON{
		Code: l.Code, ShortURL: s.targets.shortURL(r, l.Code), Kind: l.kind(), LongURL: l.LongURL, Size: l.Size,
		Permanent: l.Permanent, Status: l.status(time.Now()), CreatedAt: time.UnixMicro(l.CreatedAt).UTC(), TotalClicks: clicks,
	}
	if l.ExpiresAt != 0 {
		j.ExpiresAt = time.UnixMicro(l.ExpiresAt).UTC()
	}
	return j
}

func (s *service) signUp(w http.ResponseWriter, r *http.Request) error {
	body, err := web.ReadJSON[struct {
		Email string `json:"email"`
	}](w, r)
	if err != nil {
		return err
	}
	email := strings.TrimSpace(body.Email)
	if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email || len(email) > maxEmailBytes {
		return web.Errorf(http.StatusBadRequest, "the email must be an address such as name@example.com, of up to %d characters", maxEmailBytes).In("email")
	}
	credentials, err := s.app.Accounts.Create(r.Context(), accounts.Signup{Name: email, Unique: true, Key: r.Header.Get("Idempotency-Key")})
	if err != nil {
		return err
	}
	return web.WriteJSON(w, http.StatusCreated, credentials)
}

func (s *service) me(w http.ResponseWriter, r *http.Request) error {
	user := accounts.From(r)
	return web.WriteJSON(w, http.StatusOK, struct {
		ID    int64  `json:"user_id,string"`
		Email string `json:"email"`
	}{user.ID, user.Name})
}

func (s *service) shorten(w http.ResponseWriter, r *http.Request) error {
	body, err := web.ReadJSON[struct {
		LongURL   string `json:"long_url"`
		Alias     string `json:"custom_alias"`
		ExpiresAt string `json:"expires_at"`
		Permanent bool   `json:"permanent"`
	}](w, r)
	if err != nil {
		return err
	}
	l, err := newLink(accounts.From(r).ID, body.Alias, body.ExpiresAt)
	if err != nil {
		return err
	}
	l.Permanent = body.Permanent
	if l.LongURL, err = s.targets.accept(r, body.LongURL); err != nil {
		return err
	}
	if err := s.create(r.Context(), &l); err != nil {
		return err
	}
	return web.WriteJSON(w, http.StatusCreated, s.describe(r, l, 0))
}

// create stores l under its alias, or else under a new code.
func (s *service) create(ctx context.Context, l *link) (err error) {
	if l.ID, err = s.app.IDs.Next(ctx); err != nil {
		return err
	}
	if l.Alias {
		if err = s.cache.insert(ctx, *l); errors.Is(err, kgs.ErrTaken) {
			return web.Errorf(http.StatusConflict, "the alias “%s” is taken", l.Code).In("custom_alias")
		}
		return err
	}
	_, err = s.newCode(ctx, cmp.Or(l.LongURL, l.BlobKey), func(ctx context.Context, code string) error {
		if l.Code = code; isReserved(code) {
			return kgs.ErrTaken
		}
		return s.cache.insert(ctx, *l)
	})
	return err
}

type linkPager = pagination.Pager[link, int64]

func newLinkPager(secret []byte) (*linkPager, error) {
	return pagination.New(secret, func(l link) int64 { return l.ID }, &pagination.Options{MaxLimit: maxPageSize})
}

// readPage returns the page of the named list that r's limit and cursor ask for.
func readPage[T any](r *http.Request, pager *pagination.Pager[T, int64], list string, fetch pagination.Fetch[T, int64]) (page pagination.Page[T], err error) {
	limit, err := web.QueryInt(r, "limit", 0, 1, maxPageSize)
	if err != nil {
		return page, err
	}
	page, err = pager.Page(r.Context(), pagination.Request{Query: list, Cursor: r.URL.Query().Get("cursor"), Limit: limit}, fetch)
	if errors.Is(err, pagination.ErrCursor) {
		err = web.Errorf(http.StatusBadRequest, "the cursor is not one that this list gave out").In("cursor")
	}
	return page, err
}

func (s *service) list(w http.ResponseWriter, r *http.Request) error {
	user := accounts.From(r)
	return s.writeLinks(w, r, "links of "+user.Name, s.store.listed(`owner = $1`, user.ID))
}

// writeLinks answers with a page of the named list.
func (s *service) writeLinks(w http.ResponseWriter, r *http.Request, list string, fetch pagination.Fetch[link, int64]) error {
	page, err := readPage(r, s.linkPager, list, fetch)
	if err != nil {
		return err
	}
	codes := make([]string, len(page.Items))
	for i, l := range page.Items {
		codes[i] = l.Code
	}
	clicks, err := s.clicks.buckets.Totals(r.Context(), codes)
	if err != nil {
		return err
	}
	urls := make([]linkJSON, len(codes))
	for i, l := range page.Items {
		urls[i] = s.describe(r, l, clicks[i])
	}
	return web.WriteJSON(w, http.StatusOK, struct {
		URLs []linkJSON `json:"urls"`
		Next string     `json:"next_cursor,omitempty"`
	}{urls, page.Next})
}

// own returns the link in r's path, if it is the caller's.
func (s *service) own(r *http.Request) (link, error) {
	l, err := s.store.get(r.Context(), r.PathValue("code"))
	if err == nil && l.Owner != accounts.From(r).ID {
		err = web.Errorf(http.StatusForbidden, "this link is someone else's")
	}
	return l, err
}

func (s *service) retarget(w http.ResponseWriter, r *http.Request) error {
	l, err := s.own(r)
	if err != nil {
		return err
	}
	body, err := web.ReadJSON[struct {
		LongURL string `json:"long_url"`
	}](w, r)
	if err != nil {
		return err
	}
	location, err := s.targets.accept(r, body.LongURL)
	if err != nil {
		return err
	}
	clicks, err := s.clicks.buckets.Total(r.Context(), l.Code)
	if err != nil {
		return err
	}
	if l, err = s.cache.update(r.Context(), l, func(l *link) error {
		if status := l.status(time.Now()); status != active {
			return errGone(status)
		}
		if l.isPaste() {
			return web.Errorf(http.StatusConflict, "a paste has no URL to change")
		}
		l.LongURL = location
		return nil
	}); err != nil {
		return err
	}
	return web.WriteJSON(w, http.StatusOK, s.describe(r, l, clicks))
}

// remove leaves a tombstone, and succeeds again if it is repeated.
func (s *service) remove(w http.ResponseWriter, r *http.Request) error {
	l, err := s.own(r)
	if err == nil {
		_, err = s.cache.update(r.Context(), l, func(l *link) error {
			l.Deleted, l.LongURL = true, ""
			return nil
		})
	}
	return noContent(w, err)
}

// noContent answers 204 unless there is an error to return.
func noContent(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}
