package main

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/gathuni/gathuni/examples/services/feed/media"
	"github.com/gathuni/gathuni/examples/services/internal/sqlparts"
	"github.com/gathuni/gathuni/internal/sqlrows"
	"github.com/gathuni/gathuni/timeline"
	"github.com/gathuni/gathuni/timeline/rank"
)

// A card is a post without its likes. A nil card stands for no such post.
type card struct {
	timeline.Post
	created          time.Time
	photo, sponsored bool
	settled          bool // no worker is still preparing an image
	// head is a JSON object that lacks its closing brace. A page copies it and adds
	// the fields that vary, so a caption is encoded once, not once for each reader.
	//
	// Only the author hears of a rejected image, in ownHead. If the post has nothing
	// else, head is nil.
	head, ownHead []byte
}

// A storedPost is what a card is made from, and the JSON of its head.
type storedPost struct {
	ID      int64         `json:"post_id,string"`
	Author  byline        `json:"author"`
	Caption string        `json:"caption"`
	Created time.Time     `json:"created_at"`
	Images  []media.Image `json:"images"`

	pulled, sponsored, hasImages bool
}

type byline struct {
	ID   int64  `json:"user_id,string"`
	Name string `json:"name"`
}

func (p storedPost) head() []byte {
	p.Images = append([]media.Image{}, p.Images...) // an empty array, not null
	object, _ := json.Marshal(p)                    // text, numbers and a time of this era always encode
	return object[:len(object)-1]
}

func (p storedPost) card() *card {
	c := &card{
		Post: timeline.Post{ID: p.ID, Author: p.Author.ID, Pulled: p.pulled}, created: p.Created, sponsored: p.sponsored,
		settled: !slices.ContainsFunc(p.Images, func(i media.Image) bool { return !i.Settled() }), ownHead: p.head(),
	}
	all := len(p.Images)
	p.Images = slices.DeleteFunc(p.Images, func(i media.Image) bool { return i.Status == "rejected" })
	c.photo = len(p.Images) > 0
	switch {
	case len(p.Images) == all:
		c.head = c.ownHead
	case c.photo || p.Caption != "":
		c.head = p.head()
	}
	return c
}

// cardsOf returns the card of each post, in order, or nil if viewer cannot see it.
func (s *service) cardsOf(ctx context.Context, viewer int64, ids []int64) ([]*card, error) {
	if err := s.caches.poller.Wait(ctx); err != nil {
		return nil, err
	}
	cards, err := s.caches.cards.Load(ids, func(missing []int64) ([]*card, error) { return s.loadCards(ctx, missing) })
	for i, c := range cards {
		if c != nil && c.head == nil && c.Author != viewer {
			cards[i] = nil
		}
	}
	return cards, err
}

// loadCards takes one query, and a second if any of the posts has images.
func (s *service) loadCards(ctx context.Context, ids []int64) ([]*card, error) {
	s.storeCalls.Add(1)
	inList, list := sqlparts.In(s.app.SQL.Dialect(), ids)
	posts, err := sqlrows.QueryAll(ctx, s.app.SQL, scanPost, `
		SELECT p.id, p.author, (SELECT name FROM accounts WHERE id = p.author), p.caption, p.created_at,
			(SELECT pulled FROM gathuni_posts WHERE id = p.id),
			(SELECT 1 FROM sponsored WHERE post_id = p.id) IS NOT NULL,
			(SELECT 1 FROM media WHERE post_id = p.id LIMIT 1) IS NOT NULL
		FROM posts p WHERE NOT p.deleted AND p.id`+inList, list)
	if err != nil {
		return nil, err
	}
	var withImages []int64
	for _, p := range posts {
		if p.hasImages {
			withImages = append(withImages, p.ID)
		}
	}
	var images map[int64][]media.Image
	if withImages != nil {
		s.storeCalls.Add(1)
		if images, err = s.media.ForPosts(ctx, withImages); err != nil {
			return nil, err
		}
	}
	byID := make(map[int64]*card, len(posts))
	for _, p := range posts {
		p.Images = images[p.ID]
		byID[p.ID] = p.card()
	}
	cards := make([]*card, len(ids))
	for i, id := range ids {
		cards[i] = byID[id]
	}
	return cards, nil
}

func scanPost(row sqlrows.Row) (p storedPost, err error) {
	var created int64
	err = row.Scan(&p.ID, &p.Author.ID, &p.Author.Name, &p.Caption, &created, &p.pulled, &p.sponsored, &p.hasImages)
	p.Created = time.UnixMicro(created).UTC()
	return p, err
}

// appendJSON appends the post as one reader sees it. On a ranked page it also says why
// the post is there, and elsewhere ranked is nil.
func (c *card) appendJSON(b []byte, viewer int64, likes likeState, ranked *rank.Item) []byte {
	if viewer == c.Author {
		b = append(b, c.ownHead...)
	} else {
		b = append(b, c.head...)
	}
	b = strconv.AppendInt(append(b, `,"like_count":`...), likes.count, 10)
	b = strconv.AppendBool(append(b, `,"liked":`...), likes.liked)
	b = strconv.AppendBool(append(b, `,"sponsored":`...), c.sponsored || ranked != nil && ranked.Sponsored)
	switch {
	case ranked != nil:
		return append(append(b, ','), placementJSON(ranked)[1:]...) // without its opening brace
	case c.Pulled:
		return append(b, `,"source":"pulled"}`...)
	default:
		return append(b, `,"source":"pushed"}`...)
	}
}

func idsOf(posts []timeline.Post) []int64 {
	ids := make([]int64, len(posts))
	for i, p := range posts {
		ids[i] = p.ID
	}
	return ids
}
