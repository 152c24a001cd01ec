package timeline_test

import (
	"context"
	"fmt"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/timeline"
)

// A sliceLog stands in for an event log, such as Kafka.
type sliceLog struct{ events []events.Event }

func (l *sliceLog) Publish(_ context.Context, es ...events.Event) error {
	l.events = append(l.events, es...)
	return nil
}

// A service commits a post and its event together, and workers do the fan-out.
func ExampleFeed_Handler() {
	ctx := context.Background()
	posts := timeline.NewMemoryPosts()
	cache, _ := timeline.NewMemoryCache(nil)
	feed, _ := timeline.New(posts, timeline.NewMemoryFollows(), cache, &timeline.Options{Batch: 2})
	for user := range int64(5) {
		_ = feed.Follow(ctx, user+1, 9)
	}
	log := &sliceLog{}

	post, _ := feed.Prepare(ctx, 9, 101)
	created, _ := timeline.NewPostCreated(post)
	_, _ = posts.Add(ctx, post)   // in the service's transaction
	_ = log.Publish(ctx, created) // to its outbox, in the same transaction
	_ = feed.Posted(ctx, post)    // after the commit

	handle, _ := feed.Handler(log) // a real log's Subscribe takes this
	for i := 0; i < len(log.events); i++ {
		_ = handle(ctx, log.events[i])
		fmt.Println(log.events[i].Type, feed.Stats().Pushes)
	}
	// Output:
	// post_created 2
	// post_fan_out 4
	// post_fan_out 5
}
