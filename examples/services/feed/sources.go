package main

import (
	"context"
	"net/http"
	"time"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/examples/services/internal/sqlparts"
	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/internal/sqlrows"
)

const (
	interactionAge   = 7 * 24 * time.Hour
	trendingAge      = 24 * time.Hour
	trendingLikes    = 3 // the fewest recent likes of a trending post
	closeFriendLikes = 3 // the fewest that a reader has given to a close friend
)

// noteLikes tells ranking of likes, and of their ends.
func (s *service) noteLikes(ctx context.Context, tx *sqlstore.WriteTx, likes []like) error {
	var rows [][]int64
	for _, l := range likes {
		if !l.liked {
			if err := s.noteUnlikes(ctx, tx, l.ID, l.user); err != nil {
				return err
			}
		} else if l.user != l.Author {
			rows = append(rows, []int64{l.user, l.ID, l.Author})
		}
	}
	table, list := sqlparts.Rows(s.app.SQL.Dialect(), rows)
	_, err := tx.ExecContext(ctx, `
		INSERT INTO interactions (user_id, post_id, author, made_at)
		SELECT CAST(value->>0 AS BIGINT), CAST(value->>1 AS BIGINT), CAST(value->>2 AS BIGINT), CAST($2 AS BIGINT)
		FROM `+table+` WHERE TRUE ON CONFLICT DO NOTHING`, list, time.Now().UnixMicro())
	return err
}

func (s *service) noteUnlikes(ctx context.Context, tx *sqlstore.WriteTx, post int64, users ...int64) error {
	inList, list := sqlparts.In(s.app.SQL.Dialect(), users)
	_, err := tx.ExecContext(ctx, `DELETE FROM interactions WHERE user_id`+inList+` AND post_id = $2`, list, post)
	return err
}

func (s *service) pruneInteractions(ctx context.Context) error {
	return sqlparts.DeleteOlder(ctx, s.app.SQL, "interactions", "made_at", time.Now().Add(-interactionAge))
}

// affinity returns how many of each author's posts a user has lately liked.
func (s *service) affinity(ctx context.Context, user int64) (map[int64]int64, error) {
	return s.caches.affinities.LoadOne(ctx, user, func() (map[int64]int64, error) {
		s.storeCalls.Add(1)
		authors, err := sqlrows.QueryAll(ctx, s.app.SQL, sqlrows.ScanOne[int64],
			`SELECT author FROM interactions WHERE user_id = $1 ORDER BY post_id DESC LIMIT 300`, user)
		likes := make(map[int64]int64)
		for _, author := range authors {
			likes[author]++
		}
		return likes, err
	})
}

// findTrending offers the posts with the largest share of the latest likes.
func (s *service) findTrending(ctx context.Context, _ int64, _ int) ([]int64, error) {
	return s.ranking.trending.LoadOne(ctx, everyone{}, func() ([]int64, error) {
		s.storeCalls.Add(1)
		return sqlrows.QueryAll(ctx, s.app.SQL, sqlrows.ScanOne[int64], `
			SELECT post_id FROM (SELECT post_id, made_at FROM interactions ORDER BY made_at DESC LIMIT 5000) AS latest
			WHERE made_at > $1 AND post_id NOT IN (SELECT post_id FROM sponsored)
			GROUP BY post_id HAVING count(*) >= $2 ORDER BY count(*) DESC, post_id DESC LIMIT 20`,
			time.Now().Add(-trendingAge).UnixMicro(), trendingLikes)
	})
}

// findCloseFriends offers the newest posts of the followed authors whom a user likes most often.
func (s *service) findCloseFriends(ctx context.Context, user int64, n int) ([]int64, error) {
	affinity, err := s.affinity(ctx, user)
	if err != nil {
		return nil, err
	}
	var friends []int64
	for author, likes := range affinity {
		if likes >= closeFriendLikes {
			friends = append(friends, author)
		}
	}
	if friends == nil {
		return nil, nil
	}
	s.storeCalls.Add(1)
	posts, err := s.posts.Recent(ctx, friends, 0, n)
	if err != nil {
		return nil, err
	}
	return s.feed.InHome(ctx, user, idsOf(posts))
}

// findSponsored gives every sponsored post the same chance, drawing again after each recheck.
func (s *service) findSponsored(ctx context.Context, _ int64, _ int) ([]int64, error) {
	return s.ranking.sponsored.LoadOne(ctx, everyone{}, func() ([]int64, error) {
		s.storeCalls.Add(1)
		return sqlrows.QueryAll(ctx, s.app.SQL, sqlrows.ScanOne[int64], `SELECT post_id FROM sponsored ORDER BY random() LIMIT 50`)
	})
}

func (s *service) sponsor(w http.ResponseWriter, r *http.Request) error {
	c, err := s.pathCard(r, 0)
	if err != nil {
		return err
	}
	return noContent(w, s.setSponsored(r.Context(), c.ID, true))
}

func (s *service) unsponsor(w http.ResponseWriter, r *http.Request) error {
	id, err := web.PathID(r, "id")
	if err != nil {
		return err
	}
	return noContent(w, s.setSponsored(r.Context(), id, false))
}

func (s *service) setSponsored(ctx context.Context, post int64, sponsored bool) error {
	query := `DELETE FROM sponsored WHERE post_id = $1`
	if sponsored {
		query = `INSERT INTO sponsored (post_id) VALUES ($1) ON CONFLICT DO NOTHING`
	}
	err := s.app.SQL.Write(ctx, func(tx *sqlstore.WriteTx) error {
		if _, err := tx.ExecContext(ctx, query, post); err != nil {
			return err
		}
		return s.caches.postChanges.AddTx(ctx, tx, post)
	})
	s.caches.cards.Invalidate(post)
	s.ranking.sponsored.Invalidate(everyone{})
	s.ranking.trending.Invalidate(everyone{})
	return err
}
