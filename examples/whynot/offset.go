package main

import (
	"context"
	"slices"

	"github.com/gathuni/gathuni/examples/internal/lesson"
	"github.com/gathuni/gathuni/examples/internal/must"
	"github.com/gathuni/gathuni/pagination"
)

// pageByOffset skips as many posts as it has shown. New posts shift the rest
// down, so the same offset now points at posts that the reader has seen.
func pageByOffset(_ context.Context, say say) {
	posts := []int{10, 9, 8, 7, 6, 5, 4, 3, 2, 1}
	first := posts[0:5]                         // LIMIT 5 OFFSET 0
	posts = append([]int{13, 12, 11}, posts...) // three posts arrive
	second := posts[5:10]                       // LIMIT 5 OFFSET 5
	sayPages(say, first, second)
}

// pageByCursor remembers the last post shown, which no new post can move.
func pageByCursor(ctx context.Context, say say) {
	pager := lesson.Pager(5)
	posts := []int{10, 9, 8, 7, 6, 5, 4, 3, 2, 1}
	first := must.Get(pager.Page(ctx, pagination.Request{}, lesson.NewestFirst(posts)))
	posts = append([]int{13, 12, 11}, posts...)
	second := must.Get(pager.Page(ctx, pagination.Request{Cursor: first.Next}, lesson.NewestFirst(posts)))
	sayPages(say, first.Items, second.Items)
}

func sayPages(say say, first, second []int) {
	repeats := 0
	for _, post := range second {
		if slices.Contains(first, post) {
			repeats++
		}
	}
	say("page 1 is %v and page 2 is %v: %d repeats", first, second, repeats)
}
