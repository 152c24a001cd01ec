package faults_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/internal/testkit/check"
)

const (
	opPost   = "op: posts made"
	opFollow = "op: follows and unfollows"
	opLike   = "op: likes and unlikes"

	members = 16
	// celebrityFollowers is about what members have, so that they cross it both ways.
	celebrityFollowers = 5
)

// social notes what the feed's clients were told.
type social struct {
	*world
	store *sqlstore.Store
	users []user

	mu             sync.Mutex
	posts          []check.Write[int64, string]
	follows, likes switches
}

// An edge leads from a user to whom they follow or what they like.
type edge struct{ from, to int64 }

// switches holds the last acknowledged setting of each edge. A request with no answer
// may take effect at any later time, so its edge may end either way.
type switches struct{ on, unknown map[edge]bool }

// kept compares the settings with the edges that exist.
func (s switches) kept(exist map[edge]bool) error {
	var writes []check.Write[edge, bool]
	stored := map[edge]bool{}
	for e, on := range s.on {
		if !s.unknown[e] {
			writes, stored[e] = append(writes, check.Write[edge, bool]{Key: e, Value: on}), exist[e]
		}
	}
	return check.Kept(writes, stored)
}

func newSocial(w *world) *social {
	s := &social{world: w, store: w.open(w.postgres, "feed")}
	s.follows, s.likes = switches{map[edge]bool{}, map[edge]bool{}}, switches{map[edge]bool{}, map[edge]bool{}}
	for i := range members {
		name := fmt.Sprint("member", i)
		u := w.signUp(w.feed[i%2], "/v1/users", servicetest.JSON{"name": name})
		u.name = name
		s.users = append(s.users, u)
	}
	for i, u := range s.users {
		for step := range celebrityFollowers {
			s.follow(w.feed[i%2], u, s.users[(i+step+1)%members], true)
		}
	}
	return s
}

// actors each speak for their own members, so one member's requests never overlap.
func (s *social) actors() (actors []actor) {
	for own := range slices.Chunk(s.users, 4) {
		actors = append(actors, func(rng *rand.Rand) {
			p, u := pick(rng, s.feed), pick(rng, own)
			switch rng.IntN(5) {
			case 0:
				s.post(p, u, fmt.Sprint("ছবি ", rng.Uint64()))
			case 1:
				// A follow rebuilds a timeline and so would hide a lost push. Most members make none.
				if other := pick(rng, s.users); other != own[0] {
					s.follow(p, own[0], other, rng.IntN(5) < 2)
				}
			case 2, 3:
				s.like(p, u, rng.IntN(5), rng.IntN(4) > 0)
			default:
				s.try(p, u, call{op: "op: feed pages read", method: http.MethodGet, path: "/v1/feed"})
			}
		})
	}
	return actors
}

type post struct {
	ID      int64  `json:"post_id,string"`
	Caption string `json:"caption"`
	Likes   int64  `json:"like_count"`
}

func (s *social) post(p *process, u user, caption string) {
	var made post
	if s.try(p, u, call{op: opPost, method: http.MethodPost, path: "/v1/posts", body: servicetest.JSON{"caption": caption}, into: &made}) != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.posts = append(s.posts, check.Write[int64, string]{Key: made.ID, Value: caption})
	}
}

func (s *social) follow(p *process, u, author user, on bool) {
	s.set(p, u, s.follows, author.ID, on, call{op: opFollow, path: "/v1/users/" + author.name + "/follow"})
}

// like takes one of the newest posts, so that members meet on it.
func (s *social) like(p *process, u user, back int, on bool) {
	s.mu.Lock()
	posts := s.posts
	s.mu.Unlock()
	if back < len(posts) {
		id := posts[len(posts)-1-back].Key
		s.set(p, u, s.likes, id, on, call{op: opLike, path: fmt.Sprintf("/v1/posts/%d/like", id)})
	}
}

func (s *social) set(p *process, u user, notes switches, to int64, on bool, c call) {
	if c.method = http.MethodDelete; on {
		c.method = http.MethodPut
	}
	r := s.try(p, u, c)
	s.mu.Lock()
	defer s.mu.Unlock()
	if r == nil {
		notes.unknown[edge{u.ID, to}] = true
	} else {
		notes.on[edge{u.ID, to}] = on
	}
}

func (s *social) unique() error {
	var ids []int64
	for _, u := range s.users {
		ids = append(ids, u.ID)
	}
	for _, write := range s.posts {
		ids = append(ids, write.Key)
	}
	return check.Unique(ids)
}

// settled compares the notes with the database, and what each process shows with both.
func (s *social) settled() error {
	posts := s.pairs(s.store, `SELECT author, id FROM posts`)
	follows, followed := s.storedFollows()
	likes, liked := s.storedLikes(slices.Concat(slices.Collect(maps.Values(posts))...))
	err := errors.Join(s.follows.kept(followed), s.likes.kept(liked))
	for _, p := range s.feed {
		feeds, captions, counts := map[int64][]int64{}, map[int64]string{}, map[int64]int64{}
		for _, u := range s.users {
			for _, post := range s.scroll(p.As(u.Token), "/v1/feed") {
				feeds[u.ID] = append(feeds[u.ID], post.ID)
			}
			for _, post := range s.scroll(p.Client, "/v1/users/"+u.name+"/posts") {
				captions[post.ID], counts[post.ID] = post.Caption, post.Likes
			}
		}
		err = errors.Join(err, check.Kept(s.posts, captions), check.Feeds(feeds, follows, posts), check.Counts(counts, likes))
	}
	return err
}

func (s *social) scroll(c servicetest.Client, path string) (posts []post) {
	for cursor := ""; ; {
		page := read[struct {
			Posts []post `json:"posts"`
			Next  string `json:"next_cursor"`
		}](s.world, c, path+"?limit=100&cursor="+cursor)
		if posts, cursor = append(posts, page.Posts...), page.Next; cursor == "" {
			return posts
		}
	}
}

// storedFollows lists each member among their own authors, as their feed does.
func (s *social) storedFollows() (authors map[int64][]int64, edges map[edge]bool) {
	follows, err := s.store.Follows(s.t.Context())
	require.NoError(s.t, err)
	authors, edges = map[int64][]int64{}, map[edge]bool{}
	for _, u := range s.users {
		following, err := follows.Following(s.t.Context(), u.ID)
		require.NoError(s.t, err)
		authors[u.ID] = append([]int64{u.ID}, following.Authors...)
		for _, author := range following.Authors {
			edges[edge{u.ID, author}] = true
		}
	}
	return authors, edges
}

// storedLikes counts the likes one by one.
func (s *social) storedLikes(posts []int64) (counts map[int64]int64, edges map[edge]bool) {
	rows, err := s.store.Marks(s.t.Context(), "likes")
	require.NoError(s.t, err)
	marks, err := counter.NewMarks(rows, nil)
	require.NoError(s.t, err)
	counts, edges = map[int64]int64{}, map[edge]bool{}
	for ids := range slices.Chunk(posts, 100) {
		keys := make([]string, len(ids))
		for i, id := range ids {
			keys[i] = strconv.FormatInt(id, 10)
		}
		for _, u := range s.users {
			liked, err := marks.Marked(s.t.Context(), u.ID, keys)
			require.NoError(s.t, err)
			for i, id := range ids {
				if liked[i] {
					counts[id]++
					edges[edge{u.ID, id}] = true
				}
			}
		}
	}
	return counts, edges
}
