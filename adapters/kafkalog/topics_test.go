package kafkalog_test

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gathuni/gathuni/adapters/kafkalog"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/testkit/logtest"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// createTopic creates a topic as an operator would, with settings given as "name=value".
func (s site) createTopic(t *testing.T, name string, partitions int32, settings ...string) {
	topic := kmsg.CreateTopicsRequestTopic{Topic: s.prefix + name, NumPartitions: partitions, ReplicationFactor: 1}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
	}
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = append(request.Topics, topic)
	response, err := request.RequestWith(t.Context(), s.client(t))
	require.NoError(t, err)
	require.NoError(t, kerr.ErrorForCode(response.Topics[0].ErrorCode))
}

func (s site) setting(t *testing.T, client *kgo.Client, topic, name string) string {
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{
		{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: s.prefix + topic, ConfigNames: []string{name}},
	}
	response, err := request.RequestWith(t.Context(), client)
	if err != nil || len(response.Resources[0].Configs) == 0 {
		return ""
	}
	return *response.Resources[0].Configs[0].Value
}

// expire deletes the records of partition 0 before an offset, as retention does.
func (s site) expire(t *testing.T, offset int64) {
	request := kmsg.NewPtrDeleteRecordsRequest()
	request.Topics = []kmsg.DeleteRecordsRequestTopic{
		{Topic: s.prefix + "t", Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: offset}}},
	}
	response, err := request.RequestWith(t.Context(), s.client(t))
	require.NoError(t, err)
	require.NoError(t, kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode))
}

// loggedMember is member, with its log and what that reports.
func (s site) loggedMember(t *testing.T, h events.Handler) (log *kafkalog.Log, lines *logtest.Lines, stop func()) {
	lines = &logtest.Lines{}
	log, err := kafkalog.New(s.client(t), &kafkalog.Options{Prefix: s.prefix, Partitions: 1, Logger: lines.Logger()})
	require.NoError(t, err)
	require.NoError(t, log.Subscribe("t", "g", h))
	return log, lines, run(t, log)
}

// noisy returns an event with about that many bytes, which do not compress well.
func noisy(key string, n, bytes int) events.Event {
	var text strings.Builder
	for text.Len() < bytes {
		text.WriteString(rand.Text())
	}
	e := event(key, n)
	e.Data = []byte(strconv.Quote(text.String()))
	return e
}

func TestAnEventThatIsTooLargeFailsNoOther(t *testing.T) {
	t.Parallel()
	s, book := newSite(t, servers.Kafka(t)), newLedger(t)
	s.createTopic(t, "t", 1, "max.message.bytes=100000")
	log, _, _ := s.loggedMember(t, book.handle)

	var publishers sync.WaitGroup
	publishers.Go(func() {
		for range 10 {
			err := log.Publish(t.Context(), noisy("large", 0, 300_000), event("large", 1))
			assert.ErrorIs(t, err, kafkalog.ErrTooLarge)
			assert.ErrorContains(t, err, "large-0")
		}
	})
	for key := range 4 {
		publishers.Go(func() {
			var batch []events.Event // together far more than the brokers take at once
			for n := range 500 {
				batch = append(batch, noisy(strconv.Itoa(key), n, 1000))
			}
			assert.NoError(t, log.Publish(t.Context(), batch...))
		})
	}
	publishers.Wait()

	compressible := event("compressible", 0)
	compressible.Data = []byte(strconv.Quote(strings.Repeat("x", 300_000)))
	require.NoError(t, log.Publish(t.Context(), compressible))
	book.await(2001)
	eventually(t, "the count", func() bool { return log.Stats().Handled >= 2001 })
	assert.EqualValues(t, 2001, log.Stats().Handled, "nothing is repeated")
}

func TestALimitThatIsLoweredLaterIsLearned(t *testing.T) {
	t.Parallel()
	s, book := newSite(t, servers.Kafka(t)), newLedger(t)
	log, _, _ := s.loggedMember(t, book.handle)
	require.NoError(t, log.Publish(t.Context(), event("first", 0)))

	client, request := s.client(t), kmsg.NewPtrIncrementalAlterConfigsRequest()
	request.Resources = []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeTopic,
		ResourceName: s.prefix + "t",
		Configs:      []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: "max.message.bytes", Value: new("100000")}},
	}}
	_, err := request.RequestWith(t.Context(), client)
	require.NoError(t, err)
	eventually(t, "the new limit", func() bool { return s.setting(t, client, "t", "max.message.bytes") == "100000" })

	var batch []events.Event
	for n := range 500 {
		batch = append(batch, noisy("k", n, 1000))
	}
	require.NoError(t, log.Publish(t.Context(), batch...))
	book.await(501)
}

func TestCallersWhoCancelFailNoOther(t *testing.T) {
	t.Parallel()
	eachBroker(t, func(t *testing.T, brokers []string) {
		log := newSite(t, brokers).open(t)
		var callers sync.WaitGroup
		for caller := range 16 {
			callers.Go(func() {
				for n := range 100 {
					if caller%2 == 0 {
						assert.NoError(t, log.Publish(t.Context(), event("k", n)))
						continue
					}
					brief, cancel := context.WithTimeout(t.Context(), time.Duration(n)*20*time.Microsecond)
					_ = log.Publish(brief, event("k", n))
					cancel()
				}
			})
		}
		callers.Wait()
	})
}

func TestAFullPartitionHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	eachBroker(t, func(t *testing.T, brokers []string) {
		s, book := newSite(t, brokers), newLedger(t)
		log := s.open(t)
		s.member(t, func(ctx context.Context, e events.Event) error {
			if e.Key == "stuck" {
				return errors.New("down")
			}
			return book.handle(ctx, e)
		})
		for n := range 12 {
			e := event("stuck", n)
			e.Data = []byte(strconv.Quote(strings.Repeat("x", 500_000)))
			require.NoError(t, log.Publish(t.Context(), e))
		}
		partitioner, elsewhere := kgo.StickyKeyPartitioner(nil).ForTopic("t"), 0
		partition := func(key string) int { return partitioner.Partition(&kgo.Record{Key: []byte(key)}, 4) }
		for n := range 100 {
			if key := strconv.Itoa(n); partition(key) != partition("stuck") {
				require.NoError(t, log.Publish(t.Context(), event(key, 0)))
				elsewhere++
			}
		}
		book.await(elsewhere)
	})
}

func TestEventsThatRetentionDeletesAreReportedAsAGap(t *testing.T) {
	t.Parallel()
	eachBroker(t, func(t *testing.T, brokers []string) {
		s := newSite(t, brokers)
		var attempts atomic.Int64
		succeed := func(context.Context, events.Event) error { return nil }
		publish := func(log *kafkalog.Log) {
			for n := range 10 {
				require.NoError(t, log.Publish(t.Context(), event("k", n)))
			}
		}
		s.createTopic(t, "t", 1)
		publish(s.open(t))
		s.expire(t, 2)

		// A new group has missed nothing. This one handles nothing either.
		log, lines, stop := s.loggedMember(t, func(context.Context, events.Event) error {
			attempts.Add(1)
			return errors.New("down")
		})
		eventually(t, "an attempt", func() bool { return attempts.Load() > 0 })
		stop()
		assert.Zero(t, log.Stats().Gaps)
		assert.Regexp(t, "stopped before handling.* events=8", lines.String())

		s.expire(t, 7)
		log, lines, stop = s.loggedMember(t, succeed)
		eventually(t, "the rest", func() bool { return log.Stats().Handled == 3 })
		stop()
		assert.EqualValues(t, 1, log.Stats().Gaps)
		assert.Contains(t, lines.String(), "partition=0 first_offset=2 events=5")

		// No record follows this gap.
		publish(log)
		s.expire(t, 20)
		log, lines, _ = s.loggedMember(t, succeed)
		eventually(t, "the gap", func() bool { return strings.Contains(lines.String(), "first_offset=10 events=10") })
		assert.EqualValues(t, 1, log.Stats().Gaps)
	})
}

func TestDeadLettersNeverExpire(t *testing.T) {
	t.Parallel()
	eachBroker(t, func(t *testing.T, brokers []string) {
		refuse := func(context.Context, events.Event) error { return events.ErrPermanent }
		kept := func(s site) {
			client := s.client(t)
			eventually(t, "no retention", func() bool { return s.setting(t, client, "t.dead", "retention.ms") == "-1" })
			assert.NotEqual(t, "-1", s.setting(t, client, "t", "retention.ms"))
		}
		fresh := newSite(t, brokers)
		log, _, _ := fresh.loggedMember(t, refuse)
		require.NoError(t, log.Publish(t.Context(), event("k", 0)))
		kept(fresh)

		// This topic has the brokers' default retention, but an operator's own choice of size.
		existing := newSite(t, brokers)
		existing.createTopic(t, "t.dead", 1, "retention.bytes=5000000000")
		existing.member(t, refuse)
		kept(existing)
		assert.Equal(t, "5000000000", existing.setting(t, existing.client(t), "t.dead", "retention.bytes"))
	})
}

func TestADeletedTopicIsCreatedAgain(t *testing.T) {
	t.Parallel()
	eachBroker(t, func(t *testing.T, brokers []string) {
		s, book := newSite(t, brokers), newLedger(t)
		publisher, sent := s.open(t), 0
		publish := func() {
			for range 5 {
				require.NoError(t, publisher.Publish(t.Context(), event("k", sent)))
				sent++
			}
		}
		publish()
		s.deleteAndWait(t, "t")
		sent = 0
		publish() // with no consumer to notice

		consumer, _, _ := s.loggedMember(t, book.handle)
		book.await(sent)
		s.deleteTopics(t, "t")
		eventually(t, "the report", func() bool { return consumer.Stats().Gaps > 0 })
		publish()
		book.await(sent)
	})
}

// deleteAndWait returns once the broker knows of the deletion. The controller answers
// earlier, and what the broker takes until then is deleted with the topic.
func (s site) deleteAndWait(t *testing.T, name string) {
	s.deleteTopics(t, name)
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: new(s.prefix + name)}}
	eventually(t, "the deletion", func() bool {
		response, err := request.RequestWith(t.Context(), s.admin)
		return err == nil && response.Topics[0].ErrorCode == kerr.UnknownTopicOrPartition.Code
	})
}

func TestNewTopicsHaveUpToThreeReplicas(t *testing.T) {
	t.Parallel()
	for brokers, want := range map[int]struct {
		replicas int
		minimum  string
	}{1: {1, "1"}, 2: {2, "1"}, 3: {3, "2"}, 5: {3, "2"}} {
		cluster, err := kfake.NewCluster(kfake.NumBrokers(brokers))
		require.NoError(t, err)
		t.Cleanup(cluster.Close)
		s := newSite(t, cluster.ListenAddrs())
		require.NoError(t, s.open(t).Publish(t.Context(), event("k", 0)))

		client := s.client(t)
		metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(t.Context(), client)
		require.NoError(t, err)
		assert.Len(t, metadata.Topics[0].Partitions[0].Replicas, want.replicas)
		assert.Equal(t, want.minimum, s.setting(t, client, "t", "min.insync.replicas"))
	}
}
