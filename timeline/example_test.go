package timeline_test

import (
	"context"
	"fmt"

	"github.com/gathuni/gathuni/timeline"
)

// The examples drop errors that memory stores return only for bad arguments.

func Example() {
	const reader, fan, friend, star = 1, 2, 3, 4
	ctx := context.Background()
	feed, _ := timeline.NewMemoryFeed(&timeline.Options{Threshold: 1})

	_ = feed.Follow(ctx, reader, friend)
	_ = feed.Follow(ctx, reader, star)
	_ = feed.Follow(ctx, fan, star) // two followers are over the threshold
	_, _ = feed.Post(ctx, friend, 101)
	_, _ = feed.Post(ctx, star, 102)
	_, _ = feed.Post(ctx, friend, 103)

	query := timeline.Query{Limit: 2}
	for {
		page, _ := feed.Home(ctx, reader, query)
		fmt.Printf("%+v\n", page.Items)
		if page.Older == 0 {
			break
		}
		query.Before = page.Older
	}
	// Output:
	// [{ID:103 Author:3 Pulled:false} {ID:102 Author:4 Pulled:true}]
	// [{ID:101 Author:3 Pulled:false}]
}

func ExampleHydrate() {
	ctx := context.Background()
	feed, _ := timeline.NewMemoryFeed(nil)
	_, _ = feed.Post(ctx, 1, 101)
	_, _ = feed.Post(ctx, 1, 102)

	page, _ := feed.User(ctx, 1, timeline.Query{})
	full, _ := timeline.Hydrate(ctx, page, func(_ context.Context, ids []int64) (map[int64]string, error) {
		fmt.Println("one query for", ids)
		return map[int64]string{101: "Rain at last", 102: "Too much rain"}, nil
	})
	for _, entry := range full.Items {
		fmt.Println(entry.ID, entry.Value)
	}
	// Output:
	// one query for [102 101]
	// 102 Too much rain
	// 101 Rain at last
}

func ExampleList() {
	list, _ := timeline.NewList(3)
	for _, id := range []int64{10, 40, 20, 30} {
		list.Add(id)
	}
	fmt.Println(list.Before(nil, 0, 2), list.Before(nil, 30, 2), list.Floor())
	// Output: [40 30] [20] 10
}
