package peers

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/bench/load/loadgen"
	"github.com/gathuni/gathuni/bench/workload"
	"github.com/gathuni/gathuni/internal/testkit/publicdata"
)

// feedGraph returns the Slashdot graph of 82,168 users or, without the public data, a
// generated graph of that size.
func feedGraph(b *testing.B) (graph workload.Graph) {
	var err error
	switch {
	case testing.Short():
		graph, err = workload.PowerLawFollows(1, 400, 11)
	case os.Getenv("GATHUNI_DATA") == "":
		graph, err = workload.PowerLawFollows(1, 82_168, 11)
	default:
		graph, err = workload.ReadFollows(b.Context(), publicdata.Open(b, "graph/soc-Slashdot0902.txt.gz"))
	}
	require.NoError(b, err)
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
	costStores(b, func(b *testing.B, flags []string) {
		target, tokens, _ := feedStart(b, graph, append(flags, fmt.Sprint("-celebrity-followers=", followers[celebrity]-1))...)
		meter := newCostMeter(b, target)
		rng := rand.New(rand.NewPCG(1, 2))
		each := func(users []int, request func(token string) loadgen.Request) (script loadgen.Script) {
			for _, user := range users {
				script = append(script, request(tokens[user]))
			}
			return script
		}
		get := func(path string) func(string) loadgen.Request {
			return func(token string) loadgen.Request {
				return target.Request(http.MethodGet, path, token, "", http.StatusOK)
			}
		}
		post := func(token string) loadgen.Request {
			return target.Request(http.MethodPost, "/v1/posts", token, `{"caption":"Generated post, with a caption about as long as most."}`, http.StatusCreated)
		}
		page := get("/v1/feed?limit=20")
		readers := rng.Perm(graph.Users)[:graph.Users/16]

		// Authors are drawn as follows are, so the popular post most and pages fill up.
		authors := make([]int, graph.Users/8)
		for i := range authors {
			authors[i] = int(graph.Follows[rng.IntN(len(graph.Follows))].Followee - 1)
		}
		meter.load(b, each(authors, post), loadgen.Options{Duration: 10 * time.Minute, Once: true})

		meter.once(b, "first-page", each(readers, page))
		time.Sleep(httpScaled(2 * time.Second))
		meter.once(b, "page-of-a-returning-reader", each(readers, page))
		meter.once(b, "post", each(readers, post))
		meter.repeated(b, "ranked-page", each(readers, get("/v1/feed?limit=20&order=ranked")))

		hot := httpDecode[struct {
			ID string `json:"post_id"`
		}](b, target, post(tokens[celebrity-1]))
		meter.once(b, "like", each(readers, func(token string) loadgen.Request {
			return target.Request(http.MethodPut, "/v1/posts/"+hot.ID+"/like", token, "", http.StatusNoContent)
		}))

		// At 20,000 pages a second, the celebrity posts once a second.
		warm := each(readers[:len(readers)/4], page)
		meter.load(b, warm, loadgen.Options{Duration: 10 * time.Minute, Once: true})
		script := loadgen.Script{post(tokens[celebrity-1])}
		for len(script) < 20_000 {
			script = append(script, warm...)
		}
		meter.repeated(b, "warm-page-as-a-celebrity-posts", script)
	})
}
