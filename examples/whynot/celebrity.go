package main

import (
	"context"

	"github.com/gathuni/gathuni/examples/internal/lesson"
	"github.com/gathuni/gathuni/examples/internal/must"
	"github.com/gathuni/gathuni/timeline"
)

// Taosif posts, and Rumana posts just after him.
const (
	taosifFans, taosifPost = 50_000, 101
	rumanaFans, rumanaPost = 300, 102
)

// pushInOrder has one worker push each post to every follower before it starts
// on the next post.
func pushInOrder(ctx context.Context, say say) {
	feed := newWatchedFeed(ctx, nil)
	must.Get(feed.Post(ctx, lesson.Taosif, taosifPost))
	must.Get(feed.Post(ctx, lesson.Rumana, rumanaPost))
	feed.report(ctx, say, "in order")
}

// takeTurnsOrPull has posts take turns, a batch of followers each. Above the
// threshold a post is not pushed at all: readers fetch it from its author's list.
func takeTurnsOrPull(ctx context.Context, say say) {
	deliver := func(how string, opts *timeline.Options) {
		feed := newWatchedFeed(ctx, opts)
		must.Get(feed.Submit(ctx, lesson.Taosif, taosifPost))
		must.Get(feed.Submit(ctx, lesson.Rumana, rumanaPost))
		must.Do(feed.Drain(ctx))
		feed.report(ctx, say, how)
	}
	deliver("in turns", &timeline.Options{Batch: 1000})
	deliver("pulled", &timeline.Options{Threshold: 10_000})
}

// A watchedFeed notes how many of Taosif's pushes came before Rumana's post was
// delivered.
type watchedFeed struct {
	*timeline.Feed
	waited int64
}

func newWatchedFeed(ctx context.Context, opts *timeline.Options) *watchedFeed {
	follows := lesson.Follows(ctx, map[int64]int{lesson.Taosif: taosifFans, lesson.Rumana: rumanaFans})
	feed := &watchedFeed{}
	posts := watchedPosts{timeline.NewMemoryPosts(), feed}
	feed.Feed = must.Get(timeline.New(posts, follows, must.Get(timeline.NewMemoryCache(nil)), opts))
	must.Get(feed.Home(ctx, lesson.Reader, timeline.Query{})) // gives this fan a list to push to
	return feed
}

func (f *watchedFeed) report(ctx context.Context, say say, how string) {
	page := must.Get(f.Home(ctx, lesson.Reader, timeline.Query{}))
	say("%s: Rumana waits for %d of Taosif's pushes; %d pushes in all; a fan of both sees %d posts",
		how, f.waited, f.Stats().Pushes, len(page.Items))
}

type watchedPosts struct {
	timeline.Posts
	feed *watchedFeed
}

func (w watchedPosts) Delivered(ctx context.Context, p timeline.Post) error {
	if p.Author == lesson.Rumana {
		w.feed.waited = w.feed.Stats().Pushes - rumanaFans
	}
	return w.Posts.Delivered(ctx, p)
}
