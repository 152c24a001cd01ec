package main

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/gathuni/gathuni/examples/services/internal/accounts"
	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/pagination"
	"github.com/gathuni/gathuni/timeline"
	"github.com/gathuni/gathuni/timeline/rank"
)

const maxPageSize = 100

var errCursor = web.Errorf(http.StatusBadRequest, "this list has lost its place; load it again from the top").In("cursor")

// A position is what the cursor of a newest-first list holds.
type position struct{ Before, After int64 }

// A postPage is a page before it is hydrated.
type postPage struct {
	ids         []int64
	ranked      []rank.Item // one for each id on a ranked page, or else nil
	next, newer string
}

func (s *service) openCursors(ctx context.Context) error {
	secret, err := s.app.Secret(ctx, "cursors")
	if err != nil {
		return err
	}
	if s.cursors, err = pagination.NewCodec[position](secret, nil); err != nil {
		return err
	}
	s.userPager, err = pagination.New(secret, func(a accounts.Account) int64 { return a.ID }, &pagination.Options{MaxLimit: maxPageSize})
	return err
}

// viewer returns the user who asks, or 0 for a request with no token.
func (s *service) viewer(r *http.Request) (int64, error) {
	if r.Header.Get("Authorization") == "" {
		return 0, nil
	}
	account, err := s.app.Accounts.Authenticate(r)
	return account.ID, err
}

// pageQuery returns the limit, cursor and order that r asks for.
func pageQuery(r *http.Request) (limit int, cursor, order string, err error) {
	query := r.URL.Query()
	limit = timeline.DefaultLimit
	if text := query.Get("limit"); text != "" {
		if limit, err = strconv.Atoi(text); err != nil || limit < 1 || limit > maxPageSize {
			err = web.Errorf(http.StatusBadRequest, "the limit must be a whole number from 1 to %d", maxPageSize).In("limit")
		}
	}
	return limit, query.Get("cursor"), query.Get("order"), err
}

func (s *service) home(w http.ResponseWriter, r *http.Request) error {
	me, err := s.app.Accounts.Authenticate(r)
	if err != nil {
		return err
	}
	limit, cursor, order, err := pageQuery(r)
	if err != nil {
		return err
	}
	var page postPage
	switch order {
	case "", "newest":
		page, err = s.newest(r.Context(), "home", s.feed.Home, me.ID, cursor, limit)
	case "ranked":
		page, err = s.ranked(r.Context(), me.ID, cursor, limit)
	default:
		err = web.Errorf(http.StatusBadRequest, "the order must be newest or ranked").In("order")
	}
	if err != nil {
		return err
	}
	return s.writePage(r.Context(), w, me.ID, page)
}

func (s *service) userPosts(w http.ResponseWriter, r *http.Request) error {
	viewer, err := s.viewer(r)
	if err != nil {
		return err
	}
	limit, cursor, _, err := pageQuery(r)
	if err != nil {
		return err
	}
	author, err := s.app.Accounts.ByName(r.Context(), r.PathValue("name"))
	if err != nil {
		return err
	}
	page, err := s.newest(r.Context(), "author", s.feed.User, author.ID, cursor, limit)
	if err != nil {
		return err
	}
	return s.writePage(r.Context(), w, viewer, page)
}

// getPosts lets an open page refresh the posts that it shows. Deleted ones are left out.
func (s *service) getPosts(w http.ResponseWriter, r *http.Request) error {
	viewer, err := s.viewer(r)
	if err != nil {
		return err
	}
	var page postPage
	for text := range strings.SplitSeq(r.URL.Query().Get("ids"), ",") {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil || len(page.ids) == maxPageSize {
			return web.Errorf(http.StatusBadRequest, "ask for 1 to %d posts by their ids, with commas in between", maxPageSize).In("ids")
		}
		page.ids = append(page.ids, id)
	}
	return s.writePage(r.Context(), w, viewer, page)
}

type readTimeline = func(context.Context, int64, timeline.Query) (timeline.Page[timeline.Post], error)

// newest reads a page of one of a user's timelines. Its cursors open no other.
func (s *service) newest(ctx context.Context, kind string, read readTimeline, user int64, cursor string, limit int) (page postPage, err error) {
	list := kind + strconv.FormatInt(user, 10)
	var at position
	if cursor != "" {
		if at, err = s.cursors.Decode(list, cursor); err != nil {
			return page, errCursor
		}
	}
	found, err := read(ctx, user, timeline.Query{Limit: limit, Before: at.Before, After: at.After})
	if err != nil {
		return page, err
	}
	page.ids = idsOf(found.Items)
	if found.Older != 0 {
		if page.next, err = s.cursors.Encode(list, position{found.Older, at.After}); err != nil {
			return page, err
		}
	}
	if at.Before == 0 {
		page.newer, err = s.cursors.Encode(list, position{After: found.Newer})
	}
	return page, err
}

var pageBuffers = sync.Pool{New: func() any { return new([]byte) }}

// writePage hydrates a page and answers with it, leaving out deleted posts.
func (s *service) writePage(ctx context.Context, w http.ResponseWriter, viewer int64, page postPage) error {
	cards, err := s.cardsOf(ctx, viewer, page.ids)
	if err != nil {
		return err
	}
	likes, err := s.likesOf(ctx, viewer, page.ids, cards)
	if err != nil {
		return err
	}
	buffer := pageBuffers.Get().(*[]byte)
	defer pageBuffers.Put(buffer)
	b, comma := append((*buffer)[:0], `{"posts":[`...), ""
	for i, c := range cards {
		if c == nil {
			continue
		}
		var ranked *rank.Item
		if page.ranked != nil {
			ranked = &page.ranked[i]
		}
		b, comma = c.appendJSON(append(b, comma...), viewer, likes[i], ranked), ","
	}
	b = appendCursor(append(b, ']'), `,"next_cursor":"`, page.next)
	*buffer = append(appendCursor(b, `,"newer_cursor":"`, page.newer), '}')
	web.WriteRawJSON(w, http.StatusOK, *buffer)
	return nil
}

// appendCursor escapes nothing, as a cursor is URL-safe base64.
func appendCursor(b []byte, field, cursor string) []byte {
	if cursor == "" {
		return b
	}
	return append(append(append(b, field...), cursor...), '"')
}
