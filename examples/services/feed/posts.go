package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/examples/services/internal/accounts"
	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/timeline"
)

const (
	maxCaption    = 2200
	maxRequestKey = 255
)

var errKeyUsed = web.Errorf(http.StatusConflict, "this Idempotency-Key was used for another post")

// A draft is the request for a post.
type draft struct {
	Caption  string   `json:"caption"`
	MediaIDs []string `json:"media_ids"`
}

func (d draft) hash() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%+q %+q", d.Caption, d.MediaIDs)))
}

type receipt struct {
	ID      int64     `json:"post_id,string"`
	Created time.Time `json:"created_at"`
}

func (s *service) createPost(w http.ResponseWriter, r *http.Request) error {
	ctx, author, key := r.Context(), accounts.From(r).ID, r.Header.Get("Idempotency-Key")
	d, err := web.ReadJSON[draft](w, r)
	if err != nil {
		return err
	}
	least := 1
	if len(d.MediaIDs) > 0 {
		least = 0
	}
	if err := web.CheckText("caption", d.Caption, least, maxCaption); err != nil {
		return err
	}
	if err := web.CheckText("Idempotency-Key", key, 0, maxRequestKey); err != nil {
		return err
	}
	made, err := s.publish(ctx, author, d, key, time.Now())
	if err != nil && key != "" {
		// A resent request fails, on its key or on images that are attached by now.
		made, err = s.replay(ctx, author, d, key, err)
	}
	if err != nil {
		return err
	}
	return web.WriteJSON(w, http.StatusCreated, made)
}

// publish commits a post together with the events that fan it out and resize its images.
func (s *service) publish(ctx context.Context, author int64, d draft, key string, at time.Time) (receipt, error) {
	if err := s.media.Check(ctx, author, d.MediaIDs); err != nil {
		return receipt{}, err
	}
	id, err := s.app.IDs.Next(ctx)
	if err != nil {
		return receipt{}, err
	}
	post, err := s.feed.Prepare(ctx, author, id)
	if err != nil {
		return receipt{}, err
	}
	created, err := timeline.NewPostCreated(post)
	if err != nil {
		return receipt{}, err
	}
	err = s.app.SQL.Write(ctx, func(tx *sqlstore.WriteTx) error {
		err := tx.QueryRowContext(ctx, `
			INSERT INTO posts (author, id, caption, created_at, request_key, request_hash) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (author, request_key) DO NOTHING RETURNING id`, author, id, d.Caption, at.UnixMicro(),
			sql.NullString{String: key, Valid: key != ""}, sql.NullString{String: d.hash(), Valid: key != ""}).Scan(&id)
		if errors.Is(err, sql.ErrNoRows) {
			return errKeyUsed
		}
		if err != nil {
			return err
		}
		if _, err := s.posts.AddTx(ctx, tx, post); err != nil {
			return err
		}
		resizes, err := s.media.Attach(ctx, tx, author, id, d.MediaIDs)
		if err != nil {
			return err
		}
		return s.app.Outbox.Add(ctx, tx, append(resizes, created)...)
	})
	if err != nil {
		return receipt{}, err
	}
	s.cards.byPost.Invalidate(id)
	if err := s.feed.Posted(ctx, post); err != nil {
		slog.WarnContext(ctx, "a post waits for its fan-out", "post", id, "error", err)
	}
	return receipt{id, at.Truncate(time.Microsecond).UTC()}, nil
}

// replay returns the answer to the request that first used key, or failure if none did.
func (s *service) replay(ctx context.Context, author int64, d draft, key string, failure error) (receipt, error) {
	var id, created int64
	var hash string
	err := s.app.SQL.DB().QueryRowContext(ctx, `SELECT id, created_at, request_hash FROM posts WHERE author = $1 AND request_key = $2`,
		author, key).Scan(&id, &created, &hash)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		err = failure
	case err == nil && hash != d.hash():
		err = errKeyUsed
	case err == nil:
		err = s.app.SQL.Sync(ctx) // the first request may have failed while waiting for a standby
	}
	return receipt{id, time.UnixMicro(created).UTC()}, err
}

// pathCard returns the post that r's path names, or a 404.
func (s *service) pathCard(r *http.Request) (*card, error) {
	id, err := web.PathID(r, "id")
	if err != nil {
		return nil, err
	}
	cards, err := s.cardsOf(r.Context(), []int64{id})
	if err != nil {
		return nil, err
	}
	if cards[0] == nil {
		return nil, web.Errorf(http.StatusNotFound, "there is no post %d", id)
	}
	return cards[0], nil
}

func (s *service) getPost(w http.ResponseWriter, r *http.Request) error {
	viewer, err := s.viewer(r)
	if err != nil {
		return err
	}
	c, err := s.pathCard(r)
	if err != nil {
		return err
	}
	liked, err := s.likedBy(r.Context(), viewer, []int64{c.ID})
	if err != nil {
		return err
	}
	web.WriteRawJSON(w, http.StatusOK, c.appendJSON(nil, liked[0], ""))
	return nil
}

func (s *service) deletePost(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	c, err := s.pathCard(r)
	if err != nil {
		// To a resent delete, 404 means done, so the first one must be durable by then.
		return cmp.Or(s.app.SQL.Sync(ctx), err)
	}
	if c.Author != accounts.From(r).ID {
		return web.Errorf(http.StatusForbidden, "only its author may delete a post")
	}
	err = s.app.SQL.Write(ctx, func(tx *sqlstore.WriteTx) error {
		if _, err := tx.ExecContext(ctx, `UPDATE posts SET deleted = TRUE, caption = '' WHERE author = $1 AND id = $2`, c.Author, c.ID); err != nil {
			return err
		}
		if err := s.posts.DeleteTx(ctx, tx, c.Author, c.ID); err != nil {
			return err
		}
		return s.media.Detach(ctx, tx, c.ID)
	})
	s.feed.Deleted(c.ID) // even a write that failed may have committed
	s.cards.byPost.Invalidate(c.ID)
	s.cards.contents.Invalidate(c.ID)
	return noContent(w, err)
}

// like serves both PUT and DELETE.
func (s *service) like(w http.ResponseWriter, r *http.Request) error {
	c, err := s.pathCard(r)
	if err != nil {
		return err
	}
	return noContent(w, s.setLike(r.Context(), accounts.From(r).ID, c.Post, r.Method == http.MethodPut))
}

func (s *service) setLike(ctx context.Context, user int64, post timeline.Post, liked bool) error {
	set := s.likes.Unmark
	if liked {
		set = s.likes.Mark
	}
	_, err := set(ctx, likeKey(post.ID), user)
	s.cards.byPost.Invalidate(post.ID)
	s.cards.liked.Invalidate(user)
	if err != nil {
		return err
	}
	return s.noteLike(ctx, user, post, liked)
}
