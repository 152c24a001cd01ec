package main

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"

	"github.com/gathuni/gathuni/internal/localcache"
	"github.com/gathuni/gathuni/pagination"
	"github.com/gathuni/gathuni/timeline/rank"
)

// ranking holds the ranker, and what its sources have lately read.
type ranking struct {
	*rank.Ranker
	trending, sponsored *localcache.Cache[everyone, []int64]
}

// everyone is the one key of an answer that is the same for all readers.
type everyone struct{}

func (s *service) openRanking(ctx context.Context) error {
	secret, err := s.app.Secret(ctx, "ranked cursors")
	if err != nil {
		return err
	}
	ranker, err := rank.New(s.feed, s.signals, secret, &rank.Options{
		Sources:   []rank.Source{{Name: "trending", Find: s.findTrending}, {Name: "close friends", Find: s.findCloseFriends}},
		Sponsored: s.findSponsored,
		Logger:    slog.Default(),
	})
	if err != nil {
		return err
	}
	s.ranking = &ranking{ranker, localcache.New[everyone, []int64](recheck, 16, nil), localcache.New[everyone, []int64](recheck, 16, nil)}
	s.app.Counter("source_errors_total", "Failed calls to the sources of ranked and sponsored posts.", func() int64 { return ranker.Stats().SourceErrors })
	return nil
}

// signals is the ranker's loader. It warms the cards that the page will need.
func (s *service) signals(ctx context.Context, user int64, ids []int64) (map[int64]rank.Signals, error) {
	cards, err := s.cardsOf(ctx, user, ids)
	if err != nil {
		return nil, err
	}
	likes, err := s.countsOf(ctx, ids)
	if err != nil {
		return nil, err
	}
	affinity, err := s.affinity(ctx, user)
	if err != nil {
		return nil, err
	}
	signals := make(map[int64]rank.Signals, len(cards))
	for i, c := range cards {
		if c != nil {
			signals[c.ID] = rank.Signals{Created: c.created, Interactions: affinity[c.Author], Likes: likes[i], Photo: c.photo}
		}
	}
	return signals, nil
}

// A placement says why a post is on a ranked page.
type placement struct {
	Source    string  `json:"source"`
	Suggested bool    `json:"suggested,omitempty"`
	Why       string  `json:"why"`
	Score     float64 `json:"score"`
}

func placementJSON(item *rank.Item) []byte {
	p := placement{"ranked", item.Suggested, item.Why(), item.Score.Total()}
	if item.Sponsored {
		p.Source = "sponsored"
	}
	object, _ := json.Marshal(p) // a score is always finite
	return object
}

func (s *service) ranked(ctx context.Context, user int64, cursor string, limit int) (page postPage, err error) {
	found, err := s.ranking.Page(ctx, user, rank.Request{Cursor: cursor, Limit: limit})
	if errors.Is(err, pagination.ErrCursor) {
		return page, errCursor
	}
	if err != nil {
		return page, err
	}
	page.ranked, page.next = found.Items, found.Next
	for _, item := range found.Items {
		page.ids = append(page.ids, item.ID)
	}
	return page, nil
}
