package timeline_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gathuni/gathuni/timeline"
)

// A muted author's hundred posts neither empty the page nor count as unread.
func ExampleFilter() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	const reader, friend, noisy = 1, 2, 3
	ctx := context.Background()
	feed, err := timeline.NewMemoryFeed(nil)
	check(err)
	check(feed.Follow(ctx, reader, friend))
	check(feed.Follow(ctx, reader, noisy))
	for id := int64(1); id <= 103; id++ {
		author := int64(noisy)
		if id <= 3 {
			author = friend
		}
		_, err := feed.Post(ctx, author, id)
		check(err)
	}

	mutes := &timeline.Filter{HideAuthors: []int64{noisy}}
	page, err := feed.Home(ctx, reader, timeline.Query{Limit: 3, Filter: mutes})
	check(err)
	for _, post := range page.Items {
		fmt.Println("post", post.ID)
	}
	n, more, err := feed.Unread(ctx, reader, timeline.Query{After: 1, Limit: 99, Filter: mutes})
	check(err)
	fmt.Println(n, "unread, more:", more)
	// Output:
	// post 3
	// post 2
	// post 1
	// 2 unread, more: false
}
