package upgrade_test

import (
	"context"
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gathuni/gathuni/adapters/kafkalog"
	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/testkit/released"
	"github.com/gathuni/gathuni/timeline"
	"github.com/gathuni/gathuni/tripfsm"
)

// assertSameJSON compares values whose times may differ in their *time.Location.
func assertSameJSON[T any](t *testing.T, want, got T) {
	t.Helper()
	assert.JSONEq(t, string(must(json.Marshal(want))(t)), string(must(json.Marshal(got))(t)))
}

// An inbox holds the events that a log has delivered, by topic.
type inbox map[string]chan events.Event

func subscribe(t *testing.T, log events.Log, topics ...string) inbox {
	received := inbox{}
	for _, topic := range topics {
		queue := make(chan events.Event, 100)
		received[topic] = queue
		require.NoError(t, log.Subscribe(topic, "new", func(_ context.Context, e events.Event) error {
			queue <- e
			return nil
		}))
	}
	return received
}

func (in inbox) next(t *testing.T, topic string) events.Event {
	t.Helper()
	select {
	case e := <-in[topic]:
		return e
	case <-time.After(time.Minute):
		require.FailNow(t, "no event came", topic)
		return events.Event{}
	}
}

// runUntilCleanup runs a log or a relay in the background.
func runUntilCleanup(t *testing.T, run func(context.Context) error) {
	done := make(chan error)
	go func() { done <- run(t.Context()) }()
	t.Cleanup(func() { assert.NoError(t, <-done) })
}

func TestReleasedKafkaRecordsAndPayloads(t *testing.T) {
	released.Each(t, func(t *testing.T, data released.Data) {
		ctx := t.Context()
		topics := []string{tripfsm.Topic, timeline.Topic, "clicks", events.DeadTopic("notes")}
		brokers := must(kfake.NewCluster(kfake.SeedTopics(1, topics...)))(t)
		t.Cleanup(brokers.Close)
		client := must(kgo.NewClient(kgo.SeedBrokers(brokers.ListenAddrs()...)))(t)
		t.Cleanup(client.Close)
		for _, r := range released.Facts[[]struct{ Topic, Key, Value string }](t, data, "kafka") {
			record := &kgo.Record{Topic: r.Topic, Key: []byte(r.Key), Value: []byte(r.Value)}
			require.NoError(t, client.ProduceSync(ctx, record).FirstErr())
		}
		log := must(kafkalog.New(client, nil))(t)
		received := subscribe(t, log, topics...)
		runUntilCleanup(t, log.Run)
		noon := time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

		assertSameJSON(t, tripfsm.Change{
			TripID: 1, Version: 3, Action: tripfsm.ActionAccept, From: tripfsm.Matching, To: tripfsm.Accepted,
			RiderID: 11, DriverID: 21, Pickup: banani, Dropoff: gulshan, Fare: 576, At: noon,
		}, must(tripfsm.ParseEvent(received.next(t, tripfsm.Topic)))(t))

		// The post's event and its fan-out job each finish the delivery.
		var types []string
		for range 2 {
			e := received.next(t, timeline.Topic)
			types = append(types, e.Type)
			feed := must(timeline.NewMemoryFeed(nil))(t)
			require.NoError(t, feed.Follow(ctx, 3, 2))
			require.Empty(t, home(t, feed, 3))
			must(feed.Submit(ctx, 2, 101))(t)
			require.NoError(t, must(feed.Handler(log))(t)(ctx, e))
			assert.Equal(t, []int64{101}, home(t, feed, 3), e.Type)
			assert.EqualValues(t, 1, feed.Stats().Delivered, e.Type)
		}
		assert.ElementsMatch(t, []string{timeline.TypePostCreated, timeline.TypeFanOut}, types)

		assertBatchIsHandled(t, received.next(t, "clicks"), noon)

		dead := received.next(t, events.DeadTopic("notes"))
		assert.Equal(t, events.TypeDeadLetter, dead.Type)
		assert.Equal(t, "key", dead.Key)
		assert.Equal(t, events.DeadLetter{
			Version: 1, Group: "billing", Error: "events: event can never be handled",
			ID: "note-1", Type: "noted", Data: []byte(`"<প্রথম>"`),
		}, must(events.Decode[events.DeadLetter](dead))(t))
	})
}

// assertBatchIsHandled sets the clock to when the batch was made, since an old one is refused.
func assertBatchIsHandled(t *testing.T, e events.Event, made time.Time) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(made))
		buckets := must(counter.NewBuckets(counter.NewMemoryBucketStore(), nil))(t)
		require.NoError(t, buckets.Handle(t.Context(), e))
		series := must(buckets.Series(t.Context(), "link", made, made.Add(time.Minute), time.Minute))(t)
		assertSameJSON(t, []counter.Point{{Start: made, Count: 3}}, series)
	})
}
