package main

import (
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gathuni/gathuni/adapters/kafkalog"
	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/timeline"
	"github.com/gathuni/gathuni/tripfsm"
)

// writeKafkaRecords saves the record of one event of each kind. They are made by the
// client, so an in-process broker gives the same bytes as a real one.
func writeKafkaRecords() {
	brokers := kfake.MustCluster()
	defer brokers.Close()
	seeds := kgo.SeedBrokers(brokers.ListenAddrs()...)
	log := must(kafkalog.New(must(kgo.NewClient(seeds)), nil))
	noon := time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

	change := tripfsm.Change{
		TripID: 1, Version: 3, Action: tripfsm.ActionAccept, From: tripfsm.Matching, To: tripfsm.Accepted,
		RiderID: 11, DriverID: 21, Pickup: banani, Dropoff: gulshan, Fare: 576, At: noon,
	}
	check(log.Publish(ctx, must(change.Event())))

	// The fan-out has two batches, so handling the post publishes a job for the second.
	feed := must(timeline.NewMemoryFeed(&timeline.Options{Batch: 1}))
	check(feed.Follow(ctx, 1, 2))
	check(feed.Follow(ctx, 3, 2))
	created := must(timeline.NewPostCreated(must(feed.Submit(ctx, 2, 101))))
	check(log.Publish(ctx, created))
	check(must(feed.Handler(log))(ctx, created))

	clicks := []counter.Bucket{{Key: "link", Minute: counter.MinuteOf(noon), Count: 3}}
	check(must(counter.NewBatchPublisher(log, "clicks")).Apply(ctx, counter.BucketBatch{ID: "batch", Made: noon, Buckets: clicks}))

	note := events.Event{ID: "note-1", Topic: "notes", Key: "key", Type: "noted", Time: noon, Data: []byte(`"<প্রথম>"`)}
	check(new(events.Subscriptions).Bury(ctx, events.Subscription{Topic: "notes", Group: "billing"}, note, events.ErrPermanent, log))

	type record struct{ Topic, Key, Value string }
	var records []record
	reader := must(kgo.NewClient(seeds, kgo.ConsumeTopics(tripfsm.Topic, timeline.Topic, "clicks", "notes.dead")))
	for len(records) < 5 {
		for _, r := range reader.PollFetches(ctx).Records() {
			records = append(records, record{r.Topic, string(r.Key), string(r.Value)})
		}
	}
	saveJSON("kafka.json", records)
}
