package kafka_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	mathrand "math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	_ "modernc.org/sqlite"

	"github.com/gathuni/gathuni/adapters/kafkalog"
	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/testkit/faultrun"
	"github.com/gathuni/gathuni/internal/testkit/logtest"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

const patience = 2 * time.Minute

// TestThreeBrokers uses brokers with one replica by default, which demand two and
// take batches of only 100 kB.
func TestThreeBrokers(t *testing.T) {
	cluster := servers.StartKafkaCluster(t, 3, "min.insync.replicas=2", "message.max.bytes=100000")
	t.Run("AnEventThatIsTooLargeHoldsUpOnlyItsKey", func(t *testing.T) { relayALargeEvent(t, cluster) })
	t.Run("AcknowledgedEventsOutliveALostDisk", func(t *testing.T) { loseBrokers(t, cluster) })
}

func relayALargeEvent(t *testing.T, cluster servers.KafkaCluster) {
	var lines logtest.Lines
	db, err := sql.Open("sqlite", sqlstore.SQLiteDSN(filepath.Join(t.TempDir(), "outbox.db")))
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	store, err := sqlstore.New(db, sqlstore.SQLite, &sqlstore.Options{Logger: lines.Logger()})
	require.NoError(t, err)
	outbox, err := store.Outbox(t.Context())
	require.NoError(t, err)

	var noise strings.Builder // does not compress
	for noise.Len() < 300_000 {
		noise.WriteString(rand.Text())
	}
	large := event("sizes", "large", 0)
	large.Data = []byte(strconv.Quote(noise.String()))
	backlog := []events.Event{large, event("sizes", "large", 1)}
	for key := range 2000 {
		backlog = append(backlog, event("sizes", strconv.Itoa(key), 0))
	}
	require.NoError(t, outbox.Publish(t.Context(), backlog...))

	got := consume(t, cluster, "sizes", "reader")
	relay, err := sqlstore.NewRelay(outbox, open(t, cluster), nil)
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- relay.Run(ctx) }()
	require.Eventually(t, func() bool { return got.distinct() >= 2000 }, patience, 10*time.Millisecond)
	stop()

	assert.ErrorContains(t, <-ended, "2 of topic sizes")
	assert.Regexp(t, "key=large id=large-0 .*too large", lines.String())
	assert.Equal(t, 2000, got.total(), "each other event once, and none of the large event's key")
}

func loseBrokers(t *testing.T, cluster servers.KafkaCluster) {
	const topic, keys = "orders", 24
	rng := mathrand.New(mathrand.NewPCG(faultrun.Seed(t), 0))
	log, live, admin := open(t, cluster), consume(t, cluster, topic, "live"), client(t, cluster)

	sent := 0
	publish := func() {
		for range 5 {
			var batch []events.Event
			for key := range keys {
				batch = append(batch, event(topic, strconv.Itoa(key), sent))
			}
			require.Eventually(t, func() bool { return log.Publish(t.Context(), batch...) == nil }, patience, 10*time.Millisecond)
			sent++
		}
	}
	publish()
	rounds := faultrun.Length(1, 4)
	for range rounds {
		victim := 1 + rng.IntN(2) // the first broker is also the controller
		cluster[victim].Kill()
		publish()
		require.NoError(t, cluster.ReplaceDisk(t.Context(), victim))
		publish()
		require.Eventually(t, func() bool { return inSync(t, admin) }, patience, 100*time.Millisecond)
	}

	for _, got := range []*received{live, consume(t, cluster, topic, "late")} {
		require.Eventually(t, func() bool { return got.distinct() == sent*keys }, patience, 10*time.Millisecond)
		assert.Zero(t, got.log.Stats().Gaps)
	}
	faultrun.Count(t, "fault: kafka broker killed and its disk replaced", rounds)
	faultrun.Count(t, "op: events published", sent*keys)
}

// inSync reports whether every partition has three replicas that have caught up.
func inSync(t *testing.T, admin *kgo.Client) bool {
	metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(t.Context(), admin)
	if err != nil {
		return false
	}
	for _, topic := range metadata.Topics {
		for _, partition := range topic.Partitions {
			if len(partition.ISR) < 3 {
				return false
			}
		}
	}
	return true
}

func event(topic, key string, n int) events.Event {
	return events.Event{ID: fmt.Sprint(key, "-", n), Topic: topic, Key: key, Time: time.Now(), Data: []byte(strconv.Itoa(n))}
}

func client(t *testing.T, cluster servers.KafkaCluster) *kgo.Client {
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.Addrs()...))
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func open(t *testing.T, cluster servers.KafkaCluster) *kafkalog.Log {
	log, err := kafkalog.New(client(t, cluster), nil)
	require.NoError(t, err)
	return log
}

// received counts what a group is given, and fails the test if a key skips an event.
type received struct {
	log *kafkalog.Log

	mu              sync.Mutex
	next            map[string]int
	firsts, repeats int
}

func consume(t *testing.T, cluster servers.KafkaCluster, topic, group string) *received {
	r := &received{log: open(t, cluster), next: map[string]int{}}
	require.NoError(t, r.log.Subscribe(topic, group, func(_ context.Context, e events.Event) error {
		n, err := events.Decode[int](e)
		r.mu.Lock()
		defer r.mu.Unlock()
		assert.LessOrEqual(t, n, r.next[e.Key], "key %s skipped an event", e.Key)
		if n == r.next[e.Key] {
			r.next[e.Key]++
			r.firsts++
		} else {
			r.repeats++
		}
		return err
	}))
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, r.log.Run(t.Context())) })
	t.Cleanup(running.Wait)
	return r
}

func (r *received) distinct() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.firsts
}

func (r *received) total() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.firsts + r.repeats
}
