package main_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/bench/workload"
	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/internal/testkit/publicdata"
)

func TestStoreCallsDoNotGrowWithThePage(t *testing.T) {
	onBoth(t, nil, nil, func(t *testing.T, d *servicetest.Deployment) {
		// Each page has its own reader, authors and posts, so no cache has seen them.
		calls := func(path string, size int) float64 {
			reader := newMember(t, d.At(1))
			inParallel(t, size+1, func(int) {
				author := newMember(t, d.At(0))
				author.say(t, "one of many authors")
				reader.put(t, followPath(author))
			})
			before := d.Metric(t, "feed_store_calls_total")
			require.Len(t, reader.page(t, path, "").Posts, size)
			return d.Metric(t, "feed_store_calls_total") - before
		}
		small, large := calls("/v1/feed?limit=2", 2), calls("/v1/feed?limit=50", 50)
		assert.Positive(t, small)
		assert.LessOrEqual(t, large, small)
	})
}

func TestAReturningReaderCostsOneCallToRedis(t *testing.T) {
	t.Parallel()
	d := servicetest.Embedded(t).WithPostgres().WithRedis()
	in := d.Start()
	author, reader := newMember(t, in), newMember(t, in)
	ids := author.sayMany(t, 3)
	author.put(t, likePath(ids[0]))
	reader.put(t, followPath(author))
	servicetest.Eventually(t, maxLag, "a page needs nothing but its list", func() bool {
		reader.sees(t, ids...)
		time.Sleep(2100 * time.Millisecond) // past the time within which it hears of changes
		before := in.Metric(t, "feed_store_calls_total")
		require.Equal(t, 1, reader.home(t)[0].Likes)
		return in.Metric(t, "feed_store_calls_total") == before+1
	})
}

// TestRealGraph compares hybrid feeds with the pull-only answer: every post by the
// reader and the reader's followees, newest first.
func TestRealGraph(t *testing.T) {
	const file, threshold = "graph/soc-Slashdot0902.txt.gz", 500
	graph, err := workload.ReadFollows(t.Context(), publicdata.Open(t, file))
	require.NoError(t, err)
	require.Equal(t, 82_168, graph.Users)
	followees, followers := map[int64][]int64{}, map[int64]int{}
	for _, f := range graph.Follows {
		followees[f.Follower] = append(followees[f.Follower], f.Followee)
		followers[f.Followee]++
	}
	random := rand.New(rand.NewPCG(1, 2))
	var readers []int64
	posting := map[int64]bool{}
	for len(readers) < 40 {
		reader := 1 + random.Int64N(int64(graph.Users))
		famous := slices.ContainsFunc(followees[reader], func(author int64) bool { return followers[author] > threshold })
		if len(followees[reader]) > 60 || famous != (len(readers)%2 == 0) {
			continue // every other reader follows a celebrity
		}
		readers = append(readers, reader)
		posting[reader] = true
		for _, author := range followees[reader] {
			posting[author] = true
		}
	}
	authors := slices.Sorted(maps.Keys(posting))

	t.Parallel()
	for _, name := range []string{"embedded", "servers"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := servicetest.Embedded(t, "-celebrity-followers=500")
			args, user := importFollows(t, publicdata.Path(t, file))
			if name == "servers" {
				d.WithPostgres().WithRedisCluster().WithKafka().WithS3()
			}
			if d.Start(args...); name == "servers" {
				d.Start()
			}
			// Open feeds have lists, so what follows must be pushed or pulled, not rebuilt.
			inParallel(t, len(readers), func(i int) { assert.Empty(t, user(d.At(i), readers[i]).home(t)) })
			ids := make([]string, len(authors))
			inParallel(t, len(authors), func(i int) { ids[i] = user(d.At(i), authors[i]).say(t, "hello") })
			for i, reader := range readers {
				sources := map[string]string{}
				for _, author := range append(followees[reader], reader) {
					id := ids[slices.Index(authors, author)]
					if sources[id] = "pushed"; followers[author] > threshold {
						sources[id] = "pulled"
					}
				}
				for _, p := range user(d.At(i), reader).sees(t, newestFirst(slices.Collect(maps.Keys(sources)))...) {
					assert.Equal(t, sources[p.ID], p.Source)
				}
			}
		})
	}
}
