package peers

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/bench/load/loadgen"
	"github.com/gathuni/gathuni/bench/workload"
	"github.com/gathuni/gathuni/internal/testkit/publicdata"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// feedGraph returns the Slashdot graph of 82,168 users or, without the public data, a
// generated one like it.
func feedGraph(b *testing.B) workload.Graph {
	switch {
	case testing.Short():
		return generatedGraph(400)
	case os.Getenv("GATHUNI_DATA") == "":
		return generatedGraph(82_168)
	}
	graph, err := workload.ReadFollows(b.Context(), publicdata.Open(b, "graph/soc-Slashdot0902.txt.gz"))
	require.NoError(b, err)
	return graph
}

// generatedGraph has Slashdot's proportions: 11 follows for each user, and a top author
// whom 3% follow. In [workload.PowerLawFollows] most users follow the same few authors,
// whose posts would take minutes to fan out.
func generatedGraph(users int64) workload.Graph {
	popular := rand.NewZipf(rand.New(rand.NewPCG(1, 0)), 1.1, 70, uint64(users-1))
	graph := workload.Graph{Users: int(users)}
	for follower := int64(1); follower <= users; follower++ {
		taken := map[int64]bool{follower: true}
		for len(taken) <= 11 {
			if author := int64(popular.Uint64()) + 1; !taken[author] {
				taken[author] = true
				graph.Follows = append(graph.Follows, workload.Follow{Follower: follower, Followee: author})
			}
		}
	}
	return graph
}

// feedStart runs the feed on a graph, and returns the token of user n at index n-1.
func feedStart(b *testing.B, graph workload.Graph, flags ...string) (target *loadgen.Target, tokens []string, stop func()) {
	// The import numbers users as they appear, and a line of a user with themselves
	// adds no follow. So these first lines keep the graph's own numbers.
	var lines []byte
	for user := 1; user <= graph.Users; user++ {
		lines = fmt.Appendln(lines, user, user)
	}
	for _, f := range graph.Follows {
		lines = fmt.Appendln(lines, f.Follower, f.Followee)
	}
	follows, tokenFile := filepath.Join(b.TempDir(), "follows"), filepath.Join(b.TempDir(), "tokens")
	require.NoError(b, os.WriteFile(follows, lines, 0o600))
	target, stop = httpStartService(b, "feed", append(flags, "-import-follows="+follows, "-import-tokens="+tokenFile)...)
	tokens, err := loadgen.ReadTokens(tokenFile)
	require.NoError(b, err)
	return target, tokens, stop
}

func BenchmarkCostFeed(b *testing.B) {
	graph := feedGraph(b)
	// The author with the most followers is the only celebrity.
	followers, celebrity := make([]int, graph.Users+1), int64(0)
	for _, f := range graph.Follows {
		if followers[f.Followee]++; followers[f.Followee] > followers[celebrity] {
			celebrity = f.Followee
		}
	}
	costServers(b, func(b *testing.B, flags []string, postgres *servers.Server) {
		flags = append(flags, fmt.Sprint("-celebrity-followers=", followers[celebrity]-1))
		target, tokens, _ := feedStart(b, graph, flags...)
		api, rng := feedAPI{target}, rand.New(rand.NewPCG(1, 2))
		star := tokens[celebrity-1]
		users := slices.Clone(tokens)
		rng.Shuffle(len(users), func(i, j int) { users[i], users[j] = users[j], users[i] })
		readers, fans := users[:len(users)/16], users[len(users)-len(users)/200:]
		// Authors are drawn as follows are, so the popular post most and pages fill up.
		authors := make([]string, graph.Users/8)
		for i := range authors {
			authors[i] = tokens[graph.Follows[rng.IntN(len(graph.Follows))].Followee-1]
		}
		meter := newCostMeter(b, target)
		meter.postgres = postgres
		once := loadgen.Options{Duration: 10 * time.Minute, Once: true}
		meter.load(b, feedScript(authors, api.post), once)
		meter.load(b, api.likeFirstPages(b, fans), once)

		pages := feedScript(readers, api.page)
		meter.once(b, "first-page", pages)
		time.Sleep(httpScaled(time.Second)) // with the settling, each reader is away for over 2 s
		meter.once(b, "page-of-a-returning-reader", pages)
		if postgres != nil {
			other := meter
			var stop func()
			other.target, stop = httpStartService(b, "feed", flags...)
			other.once(b, "page-on-a-new-instance", feedScript(readers, feedAPI{other.target}.page))
			stop()
		}
		meter.once(b, "post", feedScript(readers, api.post))
		meter.repeated(b, "ranked-page", feedScript(readers, api.rankedPage))
		hot := httpDecode[feedPost](b, target, api.post(star))
		meter.once(b, "like", feedScript(readers, func(token string) loadgen.Request { return api.like(token, hot) }))

		warm := pages[:len(pages)/4]
		meter.load(b, warm, once)
		defer api.postEachSecond(b, star)()
		meter.repeated(b, "warm-page-as-a-celebrity-posts", warm)
	})
}

// A feedAPI makes the requests of a running feed, each for a user's token.
type feedAPI struct{ *loadgen.Target }

type feedPost struct {
	ID string `json:"post_id"`
}

func feedScript(tokens []string, request func(token string) loadgen.Request) (script loadgen.Script) {
	for _, token := range tokens {
		script = append(script, request(token))
	}
	return script
}

func (f feedAPI) page(token string) loadgen.Request {
	return f.Request(http.MethodGet, "/v1/feed?limit=20", token, "", http.StatusOK)
}

func (f feedAPI) rankedPage(token string) loadgen.Request {
	return f.Request(http.MethodGet, "/v1/feed?limit=20&order=ranked", token, "", http.StatusOK)
}

func (f feedAPI) post(token string) loadgen.Request {
	const body = `{"caption":"Generated post, with a caption about as long as most."}`
	return f.Request(http.MethodPost, "/v1/posts", token, body, http.StatusCreated)
}

func (f feedAPI) like(token string, post feedPost) loadgen.Request {
	return f.Request(http.MethodPut, "/v1/posts/"+post.ID+"/like", token, "", http.StatusNoContent)
}

// likeFirstPages returns a script in which each fan likes all of their first page, so
// that other readers meet posts with likes.
func (f feedAPI) likeFirstPages(b *testing.B, fans []string) (script loadgen.Script) {
	for _, fan := range fans {
		for _, post := range httpDecode[struct{ Posts []feedPost }](b, f.Target, f.page(fan)).Posts {
			script = append(script, f.like(fan, post))
		}
	}
	return script
}

func (f feedAPI) postEachSecond(b *testing.B, token string) (stop func()) {
	ctx, cancel := context.WithCancel(b.Context())
	var poster sync.WaitGroup
	poster.Go(func() {
		for {
			select {
			case <-time.After(time.Second):
				_, err := f.Do(b.Context(), f.post(token))
				assert.NoError(b, err)
			case <-ctx.Done():
				return
			}
		}
	})
	return func() { cancel(); poster.Wait() }
}
