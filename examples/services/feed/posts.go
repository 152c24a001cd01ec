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

var errNoPost = web.Errorf(http.StatusNotFound, "this post has been deleted, or never existed")

var errKeyUsed = web.Errorf(http.StatusConflict, "an earlier version of this post has been published already").In("Idempotency-Key")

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
	ctx, author, key := r.Context(), accounts.From(r), r.Header.Get("Idempotency-Key")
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
		made, err = s.replay(ctx, author.ID, d, key, err)
	}
	if err != nil {
		return err
	}
	return web.WriteJSON(w, http.StatusCreated, made)
}

// publish commits a post together with the events that fan it out and resize its images.
func (s *service) publish(ctx context.Context, author accounts.Account, d draft, key string, at time.Time) (receipt, error) {
	if err := s.media.Check(ctx, author.ID, d.MediaIDs); err != nil {
		return receipt{}, err
	}
	id, err := s.app.IDs.Next(ctx)
	if err != nil {
		return receipt{}, err
	}
	post, err := s.feed.Prepare(ctx, author.ID, id)
	if err != nil {
		return receipt{}, err
	}
	created, err := timeline.NewPostCreated(post)
	if err != nil {
		return receipt{}, err
	}
	var requestKey, requestHash *string
	if key != "" {
		requestKey, requestHash = &key, new(d.hash())
	}
	cardTicket, countTicket := s.caches.cards.Ticket(), s.caches.likeCounts.Ticket()
	err = s.app.SQL.Write(ctx, func(tx *sqlstore.WriteTx) error {
		result, err := tx.ExecContext(ctx, `
			INSERT INTO posts (author, id, caption, created_at, request_key, request_hash) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (author, request_key) DO NOTHING`, author.ID, id, d.Caption, at.UnixMicro(), requestKey, requestHash)
		if err != nil {
			return err
		}
		if added, err := result.RowsAffected(); added == 0 {
			return cmp.Or[error](err, errKeyUsed)
		}
		if _, err := s.posts.AddTx(ctx, tx, post); err != nil {
			return err
		}
		resizes, err := s.media.Attach(ctx, tx, author.ID, id, d.MediaIDs)
		if err != nil {
			return err
		}
		return s.app.Outbox.Add(ctx, tx, append(resizes, created)...)
	})
	if err != nil {
		return receipt{}, err
	}
	made := receipt{id, at.Truncate(time.Microsecond).UTC()}
	if len(d.MediaIDs) == 0 { // the card is known, so its first reader need not wait for it
		stored := storedPost{ID: id, Author: byline{author.ID, author.Name}, Caption: d.Caption, Created: made.Created, pulled: post.Pulled}
		s.caches.cards.Put(cardTicket, id, stored.card())
		s.caches.likeCounts.Put(countTicket, id, 0)
	}
	if err := s.feed.Posted(ctx, post); err != nil {
		slog.WarnContext(ctx, "a post waits for its fan-out", "post", id, "error", err)
	}
	return made, nil
}

// replay returns the answer to the request that first used key, or failure if none did.
func (s *service) replay(ctx context.Context, author int64, d draft, key string, failure error) (receipt, error) {
	var id, created int64
	var hash string
	err := s.app.SQL.QueryRowContext(ctx, `SELECT id, created_at, request_hash FROM posts WHERE author = $1 AND request_key = $2`,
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
func (s *service) pathCard(r *http.Request, viewer int64) (*card, error) {
	id, err := web.PathID(r, "id")
	if err != nil {
		return nil, errNoPost
	}
	cards, err := s.cardsOf(r.Context(), viewer, []int64{id})
	if err != nil {
		return nil, err
	}
	if cards[0] == nil {
		return nil, errNoPost
	}
	return cards[0], nil
}

func (s *service) getPost(w http.ResponseWriter, r *http.Request) error {
	viewer, err := s.viewer(r)
	if err != nil {
		return err
	}
	c, err := s.pathCard(r, viewer)
	if err != nil {
		return err
	}
	likes, err := s.likesOf(r.Context(), viewer, []int64{c.ID}, []*card{c})
	if err != nil {
		return err
	}
	web.WriteRawJSON(w, http.StatusOK, c.appendJSON(nil, viewer, likes[0], nil))
	return nil
}

func (s *service) deletePost(w http.ResponseWriter, r *http.Request) error {
	ctx, me := r.Context(), accounts.From(r).ID
	c, err := s.pathCard(r, me)
	if err != nil {
		// To a resent delete, 404 means done, so the first one must be durable by then.
		return cmp.Or(s.app.SQL.Sync(ctx), err)
	}
	if c.Author != me {
		return web.Errorf(http.StatusForbidden, "only its author may delete a post")
	}
	err = s.app.SQL.Write(ctx, func(tx *sqlstore.WriteTx) error { return s.erase(ctx, tx, c.Post) })
	s.feed.Deleted(c.ID) // even a write that failed may have committed
	s.caches.cards.Invalidate(c.ID)
	return noContent(w, err)
}

// erase deletes a post with its images and likes. Cleanup takes any likes past the first batch.
func (s *service) erase(ctx context.Context, tx *sqlstore.WriteTx, p timeline.Post) error {
	if _, err := tx.ExecContext(ctx, `UPDATE posts SET deleted = TRUE, caption = '' WHERE author = $1 AND id = $2`, p.Author, p.ID); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM sponsored WHERE post_id = $1`, p.ID); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `INSERT INTO posts_to_clear (post_id, due_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
		p.ID, time.Now().Add(clearDelay).UnixMicro()); err != nil {
		return err
	}
	if err := s.posts.DeleteTx(ctx, tx, p.Author, p.ID); err != nil {
		return err
	}
	if err := s.media.Detach(ctx, tx, p.ID); err != nil {
		return err
	}
	if _, err := s.clearLikes(ctx, tx, p.ID); err != nil {
		return err
	}
	return s.caches.postChanges.AddTx(ctx, tx, p.ID)
}
