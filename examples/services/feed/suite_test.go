package main_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// maxLag is far more than a feed or a count may lag, for the sake of slow machines.
const maxLag = 60 * time.Second

// onBoth runs test embedded, and with two instances on Postgres, Redis Cluster, Kafka
// and S3. Only the first instance is given the arguments in first.
func onBoth(t *testing.T, args, first []string, test func(*testing.T, *servicetest.Deployment)) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		d := servicetest.Embedded(t, args...)
		d.Start(first...)
		test(t, d)
	})
	t.Run("servers", func(t *testing.T) {
		t.Parallel()
		d := servicetest.Embedded(t, args...).WithPostgres().WithRedisCluster().WithKafka().WithS3()
		d.Start(first...)
		d.Start()
		test(t, d)
	})
}

// A member is a user, with a client of one instance.
type member struct {
	servicetest.Client
	name, token string
}

func newMember(t *testing.T, in *servicetest.Instance) member {
	t.Helper()
	name := servers.Prefix()
	token := in.Post(t, "/v1/users", servicetest.JSON{"name": name}).Want(http.StatusCreated).Field("token")
	return member{in.As(token), name, token}
}

func (m member) on(in *servicetest.Instance) member { return member{in.As(m.token), m.name, m.token} }

func (m member) put(t *testing.T, path string) {
	t.Helper()
	m.Do(t, http.MethodPut, path, nil).Want(http.StatusNoContent)
}

func (m member) remove(t *testing.T, path string) {
	t.Helper()
	m.Do(t, http.MethodDelete, path, nil).Want(http.StatusNoContent)
}

func followPath(author member) string { return "/v1/users/" + author.name + "/follow" }
func likePath(id string) string       { return "/v1/posts/" + id + "/like" }

func (m member) say(t *testing.T, caption string) (id string) {
	t.Helper()
	return m.Post(t, "/v1/posts", servicetest.JSON{"caption": caption}).Want(http.StatusCreated).Field("post_id")
}

// sayMany posts n times, and returns the ids newest first.
func (m member) sayMany(t *testing.T, n int) []string {
	t.Helper()
	ids := make([]string, n)
	inParallel(t, n, func(i int) { ids[i] = m.say(t, fmt.Sprint("post ", i)) })
	return newestFirst(ids)
}

func newestFirst(ids []string) []string {
	return slices.SortedFunc(slices.Values(ids), func(a, b string) int {
		return strings.Compare(fmt.Sprintf("%020s", b), fmt.Sprintf("%020s", a))
	})
}

type feedPost struct {
	ID                          string `json:"post_id"`
	Author                      struct{ Name string }
	Caption, Source, Why        string
	Likes                       int `json:"like_count"`
	Liked, Sponsored, Suggested bool
}

type feedPage struct {
	Posts []feedPost
	Next  string `json:"next_cursor"`
	Newer string `json:"newer_cursor"`
}

func postIDs(posts []feedPost) (ids []string) {
	for _, p := range posts {
		ids = append(ids, p.ID)
	}
	return ids
}

func (m member) read(t *testing.T, id string) feedPost {
	t.Helper()
	return servicetest.Decode[feedPost](m.Get(t, "/v1/posts/"+id).Want(http.StatusOK))
}

// page reads a list, whose path has a query already.
func (m member) page(t *testing.T, path, cursor string) feedPage {
	t.Helper()
	if cursor != "" {
		path += "&cursor=" + url.QueryEscape(cursor)
	}
	return servicetest.Decode[feedPage](m.Get(t, path).Want(http.StatusOK))
}

// scroll reads a list to its end.
func (m member) scroll(t *testing.T, path string) []feedPost {
	t.Helper()
	page := m.page(t, path, "")
	posts := page.Posts
	for page.Next != "" {
		page = m.page(t, path, page.Next)
		posts = append(posts, page.Posts...)
		require.Less(t, len(posts), 10_000, "the list has no end")
	}
	return posts
}

func (m member) home(t *testing.T) []feedPost {
	t.Helper()
	return m.scroll(t, "/v1/feed?limit=100")
}

// sees waits until the whole feed is exactly ids, and returns it.
func (m member) sees(t *testing.T, ids ...string) []feedPost {
	t.Helper()
	posts := m.home(t)
	for end := time.Now().Add(maxLag); !slices.Equal(ids, postIDs(posts)) && time.Now().Before(end); posts = m.home(t) {
		time.Sleep(100 * time.Millisecond)
	}
	require.Equal(t, ids, postIDs(posts), "the feed of %s", m.name)
	return posts
}

func (m member) seesLikes(t *testing.T, id string, n int) {
	t.Helper()
	servicetest.Eventually(t, maxLag, fmt.Sprint("the post has ", n, " likes"), func() bool { return m.read(t, id).Likes == n })
}

// importFollows returns the arguments that import an edge list, and a function that
// returns user n once an instance has started with them.
func importFollows(t *testing.T, edges string) (args []string, user func(in *servicetest.Instance, n int64) member) {
	file := filepath.Join(t.TempDir(), "tokens")
	tokens := sync.OnceValue(func() map[string]string {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		tokens := map[string]string{}
		for pair := range slices.Chunk(strings.Fields(string(text)), 2) {
			tokens[pair[0]] = pair[1]
		}
		return tokens
	})
	return []string{"-import-follows", edges, "-import-tokens", file}, func(in *servicetest.Instance, n int64) member {
		name := fmt.Sprint("user", n)
		return member{name: name, token: tokens()[name]}.on(in)
	}
}

// inParallel calls do for 0 to n-1, from 16 goroutines, until the test fails.
func inParallel(t *testing.T, n int, do func(i int)) {
	var workers sync.WaitGroup
	for first := range 16 {
		workers.Go(func() {
			for i := first; i < n && !t.Failed(); i += 16 {
				do(i)
			}
		})
	}
	workers.Wait()
	if t.Failed() {
		t.FailNow()
	}
}
