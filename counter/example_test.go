package counter_test

import (
	"context"
	"fmt"
	"log"
	"sync"

	"github.com/gathuni/gathuni/counter"
)

func Example() {
	ctx := context.Background()
	views, err := counter.New(counter.NewMemorySink(), nil)
	if err != nil {
		log.Fatal(err)
	}
	_ = views.Add(ctx, "post:9001", 100)
	_ = views.Flush(ctx) // views.Run does this every 5 seconds
	_ = views.Add(ctx, "post:9001", 3)
	fmt.Println(views.Counts(ctx, []string{"post:9001", "post:9002"}))
	// Output: [103 0] <nil>
}

func ExampleStriped() {
	var served counter.Striped
	var wg sync.WaitGroup
	for range 100 {
		wg.Go(served.Inc)
	}
	wg.Wait()
	fmt.Println(served.Value())
	// Output: 100
}

func ExampleMarks() {
	ctx := context.Background()
	likes, err := counter.NewMarks(counter.NewMemoryMarkStore(), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(likes.Mark(ctx, "9001", 42))
	fmt.Println(likes.Mark(ctx, "9001", 42)) // a double tap
	page := []string{"9001", "9002"}
	fmt.Println(likes.Counts(ctx, page))
	fmt.Println(likes.Marked(ctx, 42, page))
	// Output:
	// true <nil>
	// false <nil>
	// [1 0] <nil>
	// [true false] <nil>
}
