package main

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/examples/services/internal/accounts"
	"github.com/gathuni/gathuni/internal/sqlrows"
	"github.com/gathuni/gathuni/timeline"
)

const (
	// likeBatch is the most likes that one transaction writes or removes.
	likeBatch = 1000
	// clearDelay outlasts a like that another instance accepts before it hears of a delete.
	clearDelay = time.Minute
)

// A like is a user's like of a post, or its end.
type like struct {
	timeline.Post
	user  int64
	liked bool
}

func compareLikes(a, b like) int {
	return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.user, b.user))
}

// like serves both PUT and DELETE.
func (s *service) like(w http.ResponseWriter, r *http.Request) error {
	user := accounts.From(r).ID
	c, err := s.pathCard(r, user)
	if err != nil {
		return err
	}
	return noContent(w, s.likeWriter.Do(r.Context(), "", like{c.Post, user, r.Method == http.MethodPut}))
}

// writeLikes commits the likes that arrived together, in a few statements however many they are.
func (s *service) writeLikes(ctx context.Context, likes []like) error {
	slices.Reverse(likes) // of two by one user on one post, the later counts
	slices.SortStableFunc(likes, compareLikes)
	likes = slices.CompactFunc(likes, func(a, b like) bool { return compareLikes(a, b) == 0 })
	var marks []counter.Mark
	var changed []int64
	for _, l := range likes {
		marks = append(marks, counter.Mark{Key: likeKey(l.ID), User: l.user, Marked: l.liked})
		changed = append(changed, l.ID, l.user)
	}
	defer s.forgetLikes(changed...) // even a write that failed may have committed
	return s.app.SQL.Write(ctx, func(tx *sqlstore.WriteTx) error {
		if _, err := s.marks.SetAllTx(ctx, tx, marks); err != nil {
			return err
		}
		if err := s.noteLikes(ctx, tx, likes); err != nil {
			return err
		}
		if s.app.SQL.Dialect() == sqlstore.SQLite { // there is no other instance to tell
			return nil
		}
		return s.caches.likeChanges.AddTx(ctx, tx, changed...)
	})
}

// forgetLikes drops what is cached about the likes of some posts and users.
func (s *service) forgetLikes(ids ...int64) {
	for _, id := range ids {
		s.caches.likeCounts.Invalidate(id)
		s.caches.verdicts.Invalidate(id)
		s.caches.affinities.Invalidate(id)
	}
}

// clearLikes removes a batch of a deleted post's likes, and reports whether it was full.
func (s *service) clearLikes(ctx context.Context, tx *sqlstore.WriteTx, post int64) (full bool, err error) {
	users, err := s.marks.ClearTx(ctx, tx, likeKey(post), likeBatch)
	if err != nil || len(users) == 0 {
		return false, err
	}
	if err := s.noteUnlikes(ctx, tx, post, users...); err != nil {
		return false, err
	}
	return len(users) == likeBatch, s.caches.likeChanges.AddTx(ctx, tx, users...)
}

// clearDeletedPosts removes the likes that deletes have left.
func (s *service) clearDeletedPosts(ctx context.Context) error {
	for {
		due, err := sqlrows.QueryAll(ctx, s.app.SQL, sqlrows.ScanOne[int64],
			`SELECT post_id FROM posts_to_clear WHERE due_at <= $1 ORDER BY due_at LIMIT 100`, time.Now().UnixMicro())
		if err != nil || len(due) == 0 {
			return err
		}
		for _, post := range due {
			err := s.app.SQL.Write(ctx, func(tx *sqlstore.WriteTx) error {
				full, err := s.clearLikes(ctx, tx, post)
				if err == nil && !full {
					_, err = tx.ExecContext(ctx, `DELETE FROM posts_to_clear WHERE post_id = $1`, post)
				}
				return err
			})
			if err != nil {
				return err
			}
		}
	}
}
