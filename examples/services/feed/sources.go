package main

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/internal/sqlrows"
	"github.com/gathuni/gathuni/timeline"
)

const (
	interactionAge   = 7 * 24 * time.Hour
	trendingAge      = 24 * time.Hour
	trendingLikes    = 3 // the fewest recent likes of a trending post
	closeFriendLikes = 3 // the fewest that a reader has given to a close friend
	pruneBatch       = 1000
)

// noteLike tells ranking of a like, or of its end.
func (s *service) noteLike(ctx context.Context, user int64, post timeline.Post, liked bool) (err error) {
	if user == post.Author {
		return nil
	}
	if liked {
		_, err = s.write(ctx, `INSERT INTO interactions (user_id, post_id, author, made_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
			user, post.ID, post.Author, time.Now().UnixMicro())
	} else {
		_, err = s.write(ctx, `DELETE FROM interactions WHERE user_id = $1 AND post_id = $2`, user, post.ID)
	}
	s.ranking.affinities.Invalidate(user)
	return err
}

func (s *service) pruneInteractions(ctx context.Context) error {
	for {
		n, err := s.write(ctx, `DELETE FROM interactions WHERE made_at IN (SELECT made_at FROM interactions WHERE made_at < $1 LIMIT $2)`,
			time.Now().Add(-interactionAge).UnixMicro(), pruneBatch)
		if err != nil || n < pruneBatch {
			return err
		}
	}
}

// affinity returns how many of each author's posts a user has lately liked.
func (s *service) affinity(ctx context.Context, user int64) (map[int64]int64, error) {
	return s.ranking.affinities.LoadOne(ctx, user, func() (map[int64]int64, error) {
		s.storeCalls.Add(1)
		authors, err := sqlrows.QueryAll(ctx, s.app.SQL.DB(), sqlrows.ScanOne[int64],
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
		return sqlrows.QueryAll(ctx, s.app.SQL.DB(), sqlrows.ScanOne[int64], `
			SELECT post_id FROM (SELECT post_id FROM interactions WHERE made_at > $1 ORDER BY made_at DESC LIMIT 5000) AS latest
			WHERE post_id NOT IN (SELECT post_id FROM sponsored)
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
	s.storeCalls.Add(2)
	following, err := s.follows.Following(ctx, user)
	if err != nil {
		return nil, err
	}
	friends = slices.DeleteFunc(friends, func(author int64) bool {
		_, followed := slices.BinarySearch(following.Authors, author)
		return !followed
	})
	posts, err := s.posts.Recent(ctx, friends, 0, n)
	return idsOf(posts), err
}

// findSponsored gives every sponsored post the same chance, drawing again after each recheck.
func (s *service) findSponsored(ctx context.Context, _ int64, _ int) ([]int64, error) {
	return s.ranking.sponsored.LoadOne(ctx, everyone{}, func() ([]int64, error) {
		s.storeCalls.Add(1)
		return sqlrows.QueryAll(ctx, s.app.SQL.DB(), sqlrows.ScanOne[int64], `
			SELECT post_id FROM sponsored JOIN posts ON id = post_id WHERE NOT deleted ORDER BY random() LIMIT 50`)
	})
}

func (s *service) sponsor(w http.ResponseWriter, r *http.Request) error {
	c, err := s.pathCard(r)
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
	_, err := s.write(ctx, query, post)
	s.ranking.sponsored.Invalidate(everyone{})
	s.ranking.trending.Invalidate(everyone{})
	return err
}
