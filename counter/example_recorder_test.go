package counter_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/events"
)

// twice stands in for an event log, and delivers every event two times.
type twice events.Handler

func (handle twice) Publish(ctx context.Context, es ...events.Event) error {
	for _, e := range slices.Concat(es, es) {
		if err := handle(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

// Clicks are gathered in process, sent through an event log and applied once. With
// an [events.Log], call Subscribe("clicks", "stats", stats.Handle).
func ExampleRecorder() {
	ctx := context.Background()
	stats, _ := counter.NewBuckets(counter.NewMemoryBucketStore(), nil)
	publisher, _ := counter.NewBatchPublisher(twice(stats.Handle), "clicks")
	clicks, _ := counter.NewRecorder(publisher, nil)

	noon := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for _, minute := range []time.Duration{0, 1, 11} {
		_ = clicks.Record("4c92", noon.Add(minute*time.Minute))
	}
	_ = clicks.Flush(ctx) // clicks.Run does this every second

	series, _ := stats.Series(ctx, "4c92", noon, noon.Add(15*time.Minute), 5*time.Minute)
	for _, p := range series {
		fmt.Println(p.Start.Format("15:04"), p.Count)
	}
	// Output:
	// 12:00 2
	// 12:05 0
	// 12:10 1
}
