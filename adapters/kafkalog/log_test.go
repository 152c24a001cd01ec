package kafkalog_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/goleak"

	"github.com/gathuni/gathuni/adapters/kafkalog"
	"github.com/gathuni/gathuni/adapters/storetest"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/testkit/faultproxy"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A site is a set of brokers and a prefix of one test's own.
type site struct {
	brokers []string
	prefix  string
	admin   *kgo.Client
}

func newSite(t *testing.T, brokers []string) site {
	s := site{brokers: brokers, prefix: servers.Prefix() + "."}
	s.admin = s.client(t)
	t.Cleanup(func() {
		s.deleteTopics(t, "t", "t.dead")
		groups := kmsg.NewPtrDeleteGroupsRequest()
		groups.Groups = []string{s.prefix + "g:t", s.prefix + "g0:t", s.prefix + "g1:t", s.prefix + "operator:t.dead"}
		_, err := groups.RequestWith(s.admin.Context(), s.admin)
		assert.NoError(t, err)
	})
	return s
}

func (s site) deleteTopics(t *testing.T, names ...string) {
	request := kmsg.NewPtrDeleteTopicsRequest()
	for _, name := range names {
		request.TopicNames = append(request.TopicNames, s.prefix+name)
		request.Topics = append(request.Topics, kmsg.DeleteTopicsRequestTopic{Topic: new(s.prefix + name)})
	}
	_, err := request.RequestWith(s.admin.Context(), s.admin)
	assert.NoError(t, err)
}

func eachBroker(t *testing.T, test func(t *testing.T, brokers []string)) {
	t.Run("kfake", func(t *testing.T) {
		cluster, err := kfake.NewCluster()
		require.NoError(t, err)
		t.Cleanup(cluster.Close)
		test(t, cluster.ListenAddrs())
	})
	t.Run("Kafka", func(t *testing.T) { test(t, servers.Kafka(t)) })
}

func (s site) client(t *testing.T, opts ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(s.brokers...))...)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func (s site) open(t *testing.T, opts ...kgo.Opt) *kafkalog.Log {
	log, err := kafkalog.New(s.client(t, opts...), &kafkalog.Options{Prefix: s.prefix, Partitions: 4})
	require.NoError(t, err)
	return log
}

// member runs a member of group "g" on topic "t", and returns what stops it.
func (s site) member(t *testing.T, h events.Handler) (stop func()) {
	log := s.open(t)
	require.NoError(t, log.Subscribe("t", "g", h))
	return run(t, log)
}

func run(t *testing.T, log *kafkalog.Log) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, log.Run(ctx)) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func event(key string, n int) events.Event {
	return events.Event{ID: fmt.Sprint(key, "-", n), Topic: "t", Key: key, Time: time.Now(), Data: []byte(strconv.Itoa(n))}
}

func eventually(t *testing.T, what string, ok func() bool) {
	t.Helper()
	require.Eventually(t, ok, time.Minute, 5*time.Millisecond, what)
}

// A ledger checks that no key skips an event, though it may go back and repeat.
type ledger struct {
	t    *testing.T
	mu   sync.Mutex
	next map[string]int
	seen atomic.Int64 // events seen for the first time
}

func newLedger(t *testing.T) *ledger { return &ledger{t: t, next: map[string]int{}} }

func (l *ledger) handle(_ context.Context, e events.Event) error {
	n, err := strconv.Atoi(strings.TrimPrefix(e.ID, e.Key+"-"))
	l.mu.Lock()
	defer l.mu.Unlock()
	assert.LessOrEqual(l.t, n, l.next[e.Key], "key %s skipped an event", e.Key)
	if n == l.next[e.Key] {
		l.next[e.Key]++
		l.seen.Add(1)
	}
	return err
}

func (l *ledger) await(n int) {
	l.t.Helper()
	eventually(l.t, fmt.Sprint(n, " events"), func() bool { return l.seen.Load() >= int64(n) })
}

func TestEventLog(t *testing.T) {
	t.Parallel()
	eachBroker(t, func(t *testing.T, brokers []string) {
		storetest.EventLog(t, func(t *testing.T) events.Log { return newSite(t, brokers).open(t) })
	})
}

func TestOnlyHandledEventsAreCommitted(t *testing.T) {
	t.Parallel()
	eachBroker(t, func(t *testing.T, brokers []string) {
		s := newSite(t, brokers)
		require.NoError(t, s.open(t).Publish(t.Context(), event("k", 0), event("k", 1), event("k", 2)))
		var failures atomic.Int32
		stop := s.member(t, func(_ context.Context, e events.Event) error {
			if e.ID == "k-0" {
				return nil
			}
			failures.Add(1)
			return errors.New("down")
		})
		eventually(t, "retries", func() bool { return failures.Load() > 2 })
		stop()

		ids := make(chan string, 3)
		s.member(t, func(_ context.Context, e events.Event) error { ids <- e.ID; return nil })
		eventually(t, "the rest", func() bool { return len(ids) >= 2 })
		assert.Equal(t, []string{"k-1", "k-2"}, []string{<-ids, <-ids})
	})
}

func TestRebalancesSkipNothingAndNeverShareAKey(t *testing.T) {
	t.Parallel()
	eachBroker(t, func(t *testing.T, brokers []string) {
		s, book := newSite(t, brokers), newLedger(t)
		var busy sync.Map
		var counts [2]atomic.Int32
		handler := func(i int) events.Handler {
			return func(ctx context.Context, e events.Event) error {
				_, shared := busy.LoadOrStore(e.Key, true)
				defer busy.Delete(e.Key)
				assert.False(t, shared)
				time.Sleep(time.Millisecond)
				counts[i].Add(1)
				return book.handle(ctx, e)
			}
		}
		log, sent := s.open(t), 0
		publishUntil := func(done func() bool) {
			eventually(t, "progress", func() bool {
				var batch []events.Event
				for key := range 16 {
					batch = append(batch, event(strconv.Itoa(key), sent))
				}
				assert.NoError(t, log.Publish(t.Context(), batch...))
				sent++
				return done()
			})
		}
		stopFirst := s.member(t, handler(0))
		publishUntil(func() bool { return counts[0].Load() > 50 })
		s.member(t, handler(1))
		publishUntil(func() bool { return counts[1].Load() > 50 })
		stopFirst()
		publishUntil(func() bool { return true })
		book.await(16 * sent)
	})
}

func TestALongBacklogPausesAndResumes(t *testing.T) {
	t.Parallel()
	eachBroker(t, func(t *testing.T, brokers []string) {
		s, book := newSite(t, brokers), newLedger(t)
		var up atomic.Bool
		s.member(t, func(ctx context.Context, e events.Event) error {
			if !up.Load() {
				return errors.New("down")
			}
			return book.handle(ctx, e)
		})
		log := s.open(t)
		for n := range 16 {
			e := event("k", n)
			e.Data = []byte(`"` + strings.Repeat("x", 500_000) + `"`)
			require.NoError(t, log.Publish(t.Context(), e))
		}
		up.Store(true)
		book.await(16)
	})
}

func TestRecordsAreVersionedJSONAndOthersBecomeDeadLetters(t *testing.T) {
	t.Parallel()
	eachBroker(t, func(t *testing.T, brokers []string) {
		s, book := newSite(t, brokers), newLedger(t)
		log := s.open(t)
		first := events.Event{ID: "k-0", Topic: "t", Key: "k", Type: "paid", Time: time.Unix(1, 5000), Data: []byte(`{"fare":576}`)}
		require.NoError(t, log.Publish(t.Context(), first))
		raw := s.client(t, kgo.ConsumeTopics(s.prefix+"t"))
		record := raw.PollFetches(t.Context()).Records()[0]
		assert.Equal(t, "k", string(record.Key))
		assert.Equal(t, `{"version":1,"id":"k-0","type":"paid","time":"1970-01-01T00:00:01.000005Z","data":{"fare":576}}`, string(record.Value))

		for _, value := range []string{"\xff not JSON", `{"version":2}`} {
			require.NoError(t, raw.ProduceSync(t.Context(), &kgo.Record{Topic: s.prefix + "t", Key: []byte("k"), Value: []byte(value)}).FirstErr())
		}
		require.NoError(t, log.Publish(t.Context(), event("k", 1)))
		dead := make(chan string, 2)
		require.NoError(t, log.Subscribe("t", "g", book.handle))
		require.NoError(t, log.Subscribe("t.dead", "operator", func(_ context.Context, e events.Event) error {
			dead <- string(e.Data)
			return nil
		}))
		run(t, log)
		book.await(2)
		eventually(t, "dead letters", func() bool { return len(dead) == 2 })
		assert.Contains(t, <-dead, "not JSON")
		assert.Contains(t, <-dead, "format version 2")
	})
}

func TestLostRepliesAndHangs(t *testing.T) {
	t.Run("Kafka", func(t *testing.T) {
		s := newSite(t, servers.Kafka(t))
		var proxies sync.Map
		each := func(f func(*faultproxy.Proxy)) {
			proxies.Range(func(_, p any) bool { f(p.(*faultproxy.Proxy)); return true })
		}
		log := s.open(t, kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.Dialer(func(ctx context.Context, network, addr string) (net.Conn, error) {
			p, ok := proxies.Load(addr)
			if !ok {
				p, _ = proxies.LoadOrStore(addr, faultproxy.New(t, addr))
			}
			return new(net.Dialer).DialContext(ctx, network, p.(*faultproxy.Proxy).Addr())
		}))
		var calls atomic.Int32
		book := newLedger(t)
		s.member(t, func(ctx context.Context, e events.Event) error { calls.Add(1); return book.handle(ctx, e) })

		require.NoError(t, log.Publish(t.Context(), event("k", 0)))
		each(func(p *faultproxy.Proxy) { p.LoseReply(`"k-1"`) })
		require.NoError(t, log.Publish(t.Context(), event("k", 1), event("k", 2)))
		book.await(3)
		lost := 0
		each(func(p *faultproxy.Proxy) { lost += p.Lost() })
		assert.Equal(t, 1, lost)
		assert.EqualValues(t, 3, calls.Load(), "the resend wrote nothing twice")

		each((*faultproxy.Proxy).Hang)
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		err := log.Publish(ctx, event("k", 3))
		assert.ErrorIs(t, err, kafkalog.ErrUnavailable)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		each((*faultproxy.Proxy).Heal)
		require.NoError(t, log.Publish(t.Context(), event("k", 3), event("k", 4)))
		book.await(5)
	})
}

func TestBadSettings(t *testing.T) {
	cluster, err := kfake.NewCluster()
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	s := site{brokers: cluster.ListenAddrs()}
	for _, client := range []*kgo.Client{nil, s.client(t, kgo.ConsumeTopics("t")), s.client(t, kgo.DisableIdempotentWrite())} {
		_, err := kafkalog.New(client, nil)
		assert.ErrorIs(t, err, events.ErrInvalid)
	}
	for _, o := range []kafkalog.Options{{Prefix: "a b"}, {Prefix: strings.Repeat("a", 41)}, {Partitions: -1}, {Concurrency: -1}, {Timeout: -1}} {
		_, err := kafkalog.New(s.client(t), &o)
		assert.ErrorIs(t, err, events.ErrInvalid)
	}
}

func TestEveryProcessWatchesFromItsOwnStart(t *testing.T) {
	t.Parallel()
	eachBroker(t, func(t *testing.T, brokers []string) {
		s := newSite(t, brokers)
		publisher := s.open(t)
		require.NoError(t, publisher.Publish(t.Context(), event("old", 1))) // a ledger would call this a skip
		time.Sleep(5 * time.Millisecond)
		since := time.Now()
		require.NoError(t, publisher.Publish(t.Context(), event("a", 0)))
		ledgers := []*ledger{newLedger(t), newLedger(t)}
		for _, l := range ledgers {
			log := s.open(t)
			require.NoError(t, log.Watch("t", since, l.handle))
			run(t, log)
			l.await(1)
		}
		require.NoError(t, publisher.Publish(t.Context(), event("b", 0), event("c", 0), event("old", 0)))
		for _, l := range ledgers {
			l.await(4)
		}
	})
}
