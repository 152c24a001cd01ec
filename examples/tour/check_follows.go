package main

import (
	"context"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gathuni/gathuni/bench/workload"
	"github.com/gathuni/gathuni/timeline"
)

const (
	celebrityThreshold = 500  // followers
	readerSample       = 2000 // readers whose whole feed is checked
)

// checkFollows has generated posts fanned out over a follow graph. The sampled
// readers' feeds, scrolled to the end, must equal those of a pull-only twin.
func checkFollows(ctx context.Context, out printer, r io.Reader) (mismatches int, err error) {
	graph, err := workload.ReadFollows(ctx, r)
	if err != nil {
		return 0, err
	}
	out.title("Follows")
	out.line("read %d users and %d follows; skipped %d repeats and self-follows",
		graph.Users, len(graph.Follows), graph.Skipped)

	feed, err := timeline.NewMemoryFeed(&timeline.Options{Threshold: celebrityThreshold})
	if err != nil {
		return 0, err
	}
	twin := pullOnly{following: map[int64][]int64{}, posts: map[int64][]int64{}}
	for _, f := range graph.Follows {
		if err := feed.Follow(ctx, f.Follower, f.Followee); err != nil {
			return 0, err
		}
		twin.following[f.Follower] = append(twin.following[f.Follower], f.Followee)
	}

	// Readers open their feeds first. That gives each a list for posts to be
	// pushed to; otherwise only rebuilds would be checked.
	rng := rand.New(rand.NewPCG(1, 0))
	readers := rng.Perm(graph.Users)[:min(readerSample, graph.Users)]
	for _, reader := range readers {
		if _, err := feed.Home(ctx, int64(reader)+1, timeline.Query{}); err != nil {
			return 0, err
		}
	}

	posts := 2 * graph.Users
	pulled := 0
	start := time.Now()
	for id := int64(1); id <= int64(posts); id++ {
		author := rng.Int64N(int64(graph.Users)) + 1
		post, err := feed.Post(ctx, author, id)
		if err != nil {
			return 0, err
		}
		if post.Pulled {
			pulled++
		}
		twin.posts[author] = append(twin.posts[author], id)
	}
	out.rate("generated posts", posts, time.Since(start))
	out.line("%d pushes; %d posts pulled, as their authors have over %d followers",
		feed.Stats().Pushes, pulled, celebrityThreshold)

	pagesBefore := feed.Stats().Pages
	var reading time.Duration
	for _, reader := range readers {
		start := time.Now()
		ids, err := scroll(ctx, feed, int64(reader)+1)
		if err != nil {
			return 0, err
		}
		reading += time.Since(start)
		if !slices.Equal(ids, twin.home(int64(reader)+1)) {
			mismatches++
		}
	}
	out.rate("pages read", int(feed.Stats().Pages-pagesBefore), reading)
	out.line("checked %d whole feeds against the pull-only answer", len(readers))
	return mismatches, nil
}

// scroll reads a home timeline to its end.
func scroll(ctx context.Context, feed *timeline.Feed, user int64) (ids []int64, err error) {
	var query timeline.Query
	for {
		page, err := feed.Home(ctx, user, query)
		if err != nil {
			return nil, err
		}
		for _, post := range page.Items {
			ids = append(ids, post.ID)
		}
		if page.Older == 0 {
			return ids, nil
		}
		query.Before = page.Older
	}
}

// pullOnly is fan-out on read: gather every post and sort.
type pullOnly struct{ following, posts map[int64][]int64 }

func (p pullOnly) home(user int64) []int64 {
	ids := slices.Clone(p.posts[user])
	for _, author := range p.following[user] {
		ids = append(ids, p.posts[author]...)
	}
	slices.Sort(ids)
	slices.Reverse(ids)
	return ids
}
