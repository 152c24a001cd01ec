package events_test

import (
	"context"
	"fmt"

	"github.com/gathuni/gathuni/events"
)

func Example() {
	log, _ := events.NewMemoryLog(nil)
	_ = log.Subscribe("trips", "receipts", func(_ context.Context, e events.Event) error {
		fare, err := events.Decode[int](e)
		if err == nil {
			fmt.Println("trip", e.Key, e.Type, fare)
		}
		return err
	})

	ctx, stop := context.WithCancel(context.Background())
	quoted, _ := events.New("trips", "90412", "quoted", 320)
	paid, _ := events.New("trips", "90412", "paid", 576)
	_ = log.Publish(ctx, quoted, paid)

	stop() // A service would run until it is told to stop. Run drains its queues first.
	_ = log.Run(ctx)
	// Output:
	// trip 90412 quoted 320
	// trip 90412 paid 576
}
