package main

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/gathuni/gathuni/examples/services/feed/media"
	"github.com/gathuni/gathuni/internal/localcache"
	"github.com/gathuni/gathuni/internal/sqlrows"
	"github.com/gathuni/gathuni/timeline"
)

const (
	// recheck is the longest that an instance overlooks a like, follow or delete that
	// another instance took.
	recheck = 2 * time.Second
	// aloneRecheck replaces it where no other instance can exist.
	aloneRecheck = 10 * time.Minute
)

// cacheTTL returns how long to keep an answer that this instance's own writes invalidate.
func (s *service) cacheTTL() time.Duration {
	if s.app.Alone() {
		return aloneRecheck
	}
	return recheck
}

// A content is the part of a post that never changes once its images have settled.
type content struct {
	created time.Time
	photo   bool
	// head is a JSON object that lacks its closing brace. A page copies it and adds
	// the fields that vary, so a caption is encoded once, not once for each reader.
	head []byte
}

// A card is what every reader sees of a post. A nil card stands for no such post.
type card struct {
	timeline.Post
	*content
	likes int64
}

// cards holds the caches that hydrate pages. A warm page makes no SQL call, and a
// cold one makes five, whatever its size.
type cards struct {
	contents *otter.Cache[int64, *content]
	byPost   *localcache.Cache[int64, *card]
	liked    *localcache.Cache[int64, verdicts] // by reader
}

func newCards(ttl time.Duration) *cards {
	return &cards{
		contents: otter.Must(&otter.Options[int64, *content]{
			MaximumWeight: 128 << 20,
			Weigher:       func(_ int64, c *content) uint32 { return uint32(200 + len(c.head)) },
		}),
		byPost: localcache.New[int64, *card](ttl, 100_000, nil),
		liked:  localcache.New[int64, verdicts](ttl, 100_000, nil),
	}
}

// cardsOf returns the card of each post, in order.
func (s *service) cardsOf(ctx context.Context, ids []int64) ([]*card, error) {
	return s.cards.byPost.Load(ids, func(missing []int64) ([]*card, error) { return s.loadCards(ctx, missing) })
}

func (s *service) loadCards(ctx context.Context, ids []int64) ([]*card, error) {
	s.storeCalls.Add(1)
	live, err := s.posts.Get(ctx, slices.Compact(slices.Sorted(slices.Values(ids))))
	if err != nil || len(live) == 0 {
		return make([]*card, len(ids)), err
	}
	liveIDs, keys := idsOf(live), make([]string, len(live))
	for i, id := range liveIDs {
		keys[i] = likeKey(id)
	}
	s.storeCalls.Add(1)
	likes, err := s.likes.Counts(ctx, keys)
	if err != nil {
		return nil, err
	}
	contents, err := s.contentsOf(ctx, liveIDs)
	if err != nil {
		return nil, err
	}
	byID := make(map[int64]*card, len(live))
	for i, p := range live {
		if c := contents[p.ID]; c != nil {
			byID[p.ID] = &card{p, c, likes[i]}
		}
	}
	found := make([]*card, len(ids))
	for i, id := range ids {
		found[i] = byID[id]
	}
	return found, nil
}

// postHead is the JSON of a content.
type postHead struct {
	ID     int64 `json:"post_id,string"`
	Author struct {
		ID   int64  `json:"user_id,string"`
		Name string `json:"name"`
	} `json:"author"`
	Caption string        `json:"caption"`
	Created time.Time     `json:"created_at"`
	Images  []media.Image `json:"images"`
}

func (s *service) contentsOf(ctx context.Context, ids []int64) (map[int64]*content, error) {
	contents := make(map[int64]*content, len(ids))
	var missing []int64
	for _, id := range ids {
		if c, ok := s.cards.contents.GetIfPresent(id); ok {
			contents[id] = c
		} else {
			missing = append(missing, id)
		}
	}
	if missing == nil {
		return contents, nil
	}
	s.storeCalls.Add(2)
	images, err := s.media.ForPosts(ctx, missing)
	if err != nil {
		return nil, err
	}
	list, args := placeholders(missing)
	heads, err := sqlrows.QueryAll(ctx, s.app.SQL.DB(), func(rows sqlrows.Row) (h postHead, err error) {
		var created int64
		err = rows.Scan(&h.ID, &h.Author.ID, &h.Author.Name, &h.Caption, &created)
		h.Created, h.Images = time.UnixMicro(created).UTC(), append([]media.Image{}, images[h.ID]...)
		return h, err
	}, `SELECT p.id, p.author, a.name, p.caption, p.created_at FROM posts p JOIN accounts a ON a.id = p.author
		WHERE NOT p.deleted AND p.id IN (`+list+`)`, args...)
	if err != nil {
		return nil, err
	}
	for _, h := range heads {
		encoded, err := json.Marshal(h)
		if err != nil {
			return nil, err
		}
		photo := slices.ContainsFunc(h.Images, func(i media.Image) bool { return i.Status != "rejected" })
		contents[h.ID] = &content{h.Created, photo, encoded[:len(encoded)-1]}
		if !slices.ContainsFunc(h.Images, func(i media.Image) bool { return !i.Settled() }) {
			s.cards.contents.Set(h.ID, contents[h.ID])
		}
	}
	return contents, nil
}

// appendJSON appends the post as one reader sees it. Placement holds the fields that
// say why it is on a ranked page, and is empty on any other.
func (c *card) appendJSON(b []byte, liked bool, placement string) []byte {
	b = append(append(b, c.head...), `,"like_count":`...)
	if liked { // the count may be the older of the two answers
		b = append(strconv.AppendInt(b, max(c.likes, 1), 10), `,"liked":true,`...)
	} else {
		b = append(strconv.AppendInt(b, c.likes, 10), `,"liked":false,`...)
	}
	switch {
	case placement != "":
		return append(append(b, placement...), '}')
	case c.Pulled:
		return append(b, `"source":"pulled","sponsored":false}`...)
	default:
		return append(b, `"source":"pushed","sponsored":false}`...)
	}
}

func idsOf(posts []timeline.Post) []int64 {
	ids := make([]int64, len(posts))
	for i, p := range posts {
		ids[i] = p.ID
	}
	return ids
}
