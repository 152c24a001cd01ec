package main

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/examples/internal/lesson"
	"github.com/gathuni/gathuni/pagination"
	"github.com/gathuni/gathuni/timeline"
)

var feedScenes = []func(context.Context, printer) error{celebrityPost, steadyPages, countedLikes}

func celebrityPost(ctx context.Context, out printer) error {
	out.scene("timeline: match night, where over 1,000 followers make a celebrity")
	names := map[int64]string{lesson.Rumana: "Rumana", lesson.Taosif: "Taosif"}
	followers := map[int64]int{lesson.Rumana: 300, lesson.Taosif: 20_000}
	cache, err := timeline.NewMemoryCache(nil)
	if err != nil {
		return err
	}
	feed, err := timeline.New(timeline.NewMemoryPosts(), lesson.Follows(ctx, followers), cache, &timeline.Options{Threshold: 1000})
	if err != nil {
		return err
	}

	captions := map[int64]string{101: "One ball left", 102: "We have the cup", 103: "What a finish"}
	for i, author := range []int64{lesson.Rumana, lesson.Taosif, lesson.Rumana} {
		before := feed.Stats().Pushes
		if _, err := feed.Post(ctx, author, int64(101+i)); err != nil {
			return err
		}
		out.line("%s posts to %d followers: %d pushes.", names[author], followers[author], feed.Stats().Pushes-before)
	}

	ids, err := feed.Home(ctx, lesson.Reader, timeline.Query{})
	if err != nil {
		return err
	}
	page, err := timeline.Hydrate(ctx, ids, func(context.Context, []int64) (map[int64]string, error) { return captions, nil })
	if err != nil {
		return err
	}
	out.line("A fan of both reads one merged feed:")
	for _, post := range page.Items {
		how := "pushed"
		if post.Pulled {
			how = "pulled"
		}
		out.line("  %d  %s  %s: %s", post.ID, how, names[post.Author], post.Value)
	}
	return nil
}

func steadyPages(ctx context.Context, out printer) error {
	out.scene("pagination: two posts arrive while the reader is on page 1")
	pager := lesson.Pager(3)
	posts := []int{7, 6, 5, 4, 3, 2, 1}
	first, err := pager.Page(ctx, pagination.Request{Query: "home"}, lesson.NewestFirst(posts))
	if err != nil {
		return err
	}
	posts = slices.Insert(posts, 0, 9, 8)
	second, err := pager.Page(ctx, pagination.Request{Query: "home", Cursor: first.Next}, lesson.NewestFirst(posts))
	if err != nil {
		return err
	}
	out.line("page 1            %v", first.Items)
	out.line("page 2 by offset  %v", posts[3:6])
	out.line("page 2 by cursor  %v  from %s", second.Items, first.Next)
	return nil
}

func countedLikes(ctx context.Context, out printer) error {
	out.scene("counter: 5,000 fans each open the post twice, and tap like both times")
	likes, errLikes := counter.NewMarks(counter.NewMemoryMarkStore(), nil)
	views, errViews := counter.New(counter.NewMemorySink(), nil)
	if err := errors.Join(errLikes, errViews); err != nil {
		return err
	}
	var taps errgroup.Group
	for range 2 {
		taps.Go(func() error {
			for fan := range int64(5000) {
				_, err := likes.Mark(ctx, "post:102", fan+1)
				if err := errors.Join(err, views.Add(ctx, "post:102", 1)); err != nil {
					return err
				}
			}
			return views.Flush(ctx)
		})
	}
	if err := taps.Wait(); err != nil {
		return err
	}
	liked, errLikes := likes.Count(ctx, "post:102")
	viewed, errViews := views.Count(ctx, "post:102")
	if err := errors.Join(errLikes, errViews); err != nil {
		return err
	}
	out.line("%d views and %d likes.", viewed, liked)
	return nil
}
