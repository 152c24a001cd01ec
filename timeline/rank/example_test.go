package rank_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/gathuni/gathuni/timeline"
	"github.com/gathuni/gathuni/timeline/rank"
)

func Example() {
	ctx, now := context.Background(), time.Now()
	const reader, friend, cousin = 1, 2, 3
	feed, _ := timeline.NewMemoryFeed(nil)
	_ = feed.Follow(ctx, reader, friend)
	_ = feed.Follow(ctx, reader, cousin)
	_, _ = feed.Post(ctx, friend, 101)
	_, _ = feed.Post(ctx, cousin, 102)

	// A service would answer from its database, with one query for all the ids.
	load := func(context.Context, int64, []int64) (map[int64]rank.Signals, error) {
		return map[int64]rank.Signals{
			101: {Created: now.Add(-40 * time.Minute), Interactions: 20, Likes: 3, Photo: true},
			102: {Created: now.Add(-10 * time.Minute)},
			77:  {Created: now.Add(-6 * time.Hour), Likes: 900},
			50:  {},
		}, nil
	}
	trending := func(context.Context, int64, int) ([]int64, error) { return []int64{77, 101}, nil }
	sponsored := func(context.Context, int64, int) ([]int64, error) { return []int64{50}, nil }

	ranker, err := rank.New(feed, load, []byte("use 32 random bytes in a service"), &rank.Options{
		Sources:   []rank.Source{{Name: "trending", Find: trending}},
		Sponsored: sponsored,
	})
	if err != nil {
		log.Fatal(err)
	}
	req := rank.Request{Limit: 2}
	for {
		page, err := ranker.Page(ctx, reader, req)
		if err != nil {
			log.Fatal(err)
		}
		for _, item := range page.Items {
			fmt.Println(item.ID, item.Why())
		}
		if page.Next == "" {
			break
		}
		req.Cursor = page.Next
	}
	// Output:
	// 101 timeline, trending: 2.22 = age 0.93 + affinity 0.80 + like rate 0.20 + photo 0.30
	// 77 trending: 1.25 = age 0.50 + affinity 0.00 + like rate 0.75 + photo 0.00
	// 102 timeline: 0.98 = age 0.98 + affinity 0.00 + like rate 0.00 + photo 0.00
	// 50 sponsored
}

func ExampleScorer() {
	var scorer rank.Scorer = func(s rank.Signals, now time.Time) rank.Score {
		score := rank.Weights{Age: 2, Photo: 1}.Score(s, now)
		return append(score, rank.Part{Name: "reports", Value: -s.Extra["reports"] / 10})
	}
	now := time.Now()
	fmt.Println(scorer(rank.Signals{Created: now, Extra: map[string]float64{"reports": 5}}, now))
	// Output: 1.50 = age 2.00 + affinity 0.00 + like rate 0.00 + photo 0.00 + reports -0.50
}
