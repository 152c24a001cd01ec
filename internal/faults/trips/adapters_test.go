package trips_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gathuni/gathuni/adapters/kafkalog"
	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/testkit/check"
	"github.com/gathuni/gathuni/internal/testkit/faultproxy"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/ratelimit"
	"github.com/gathuni/gathuni/timeline"
	"github.com/gathuni/gathuni/tripfsm"
)

// Each limit on goroutines is below the number of calls in an outage.
var (
	redisLimits = check.OutageLimits{Package: "redisstore", Overrun: slack, Goroutines: 2 * callers, Bytes: 16 << 20}
	sqlLimits   = check.OutageLimits{Package: "sqlstore", Overrun: slack, Goroutines: 2 * callers, Bytes: 16 << 20}
	kafkaLimits = check.OutageLimits{Package: "kafkalog", Overrun: slack, Goroutines: kafkalog.MaxPendingCalls + callers, Bytes: kafkalog.MaxPendingBytes}
)

func TestRedisPartsOutlastAnOutage(t *testing.T) {
	leavesNothing(t)
	proxy := faultproxy.New(t, servers.StartRedis(t).Addr)
	_, store := openRedis(t, &redis.Options{Addr: proxy.Addr(), PoolSize: 20})
	leases, counters, timelines := must(store.Leases("drivers")), must(store.Counters("clicks", nil)), must(store.Timelines(nil))
	index := must(redisstore.NewGeo[int64](store, "drivers", nil))
	limiter := openLimiter(store, ratelimit.Limit{Count: 10, Per: time.Second}, ratelimit.TokenBucket)
	home := []timeline.Key{{User: 1}}
	var id atomic.Int64
	survive(t, proxy, redisLimits,
		func(ctx context.Context) error { return ignore(leases.Acquire(ctx, id.Add(1), "token", time.Second)) },
		func(ctx context.Context) error { return ignore(limiter.Allow(ctx, "k")) },
		func(ctx context.Context) error { return counters.Add(ctx, "k", 1) },
		func(ctx context.Context) error { return ignore(counters.Read(ctx, []string{"k"})) },
		func(ctx context.Context) error { return timelines.Push(ctx, home, id.Add(1)) },
		func(ctx context.Context) error {
			return ignore(timelines.Read(ctx, home, timeline.Span{N: 20, Idle: time.Hour}))
		},
		func(ctx context.Context) error {
			return index.Set(ctx, id.Add(1), geo.Point{Lat: 23.7937, Lng: 90.4043}, time.Now())
		},
	)
}

// mail publishes events, and checks that each acknowledged one is delivered.
type mail struct {
	acknowledged, delivered sync.Map
}

func (m *mail) send(to events.Publisher) call {
	return func(ctx context.Context) error {
		e := must(events.New("mail", "k", "sent", 0))
		err := to.Publish(ctx, e)
		if err == nil {
			m.acknowledged.Store(e.ID, true)
		}
		return err
	}
}

func (m *mail) receive(_ context.Context, e events.Event) error {
	m.delivered.Store(e.ID, true)
	return nil
}

func (m *mail) arrived() error {
	for id := range m.acknowledged.Range {
		if _, ok := m.delivered.Load(id); !ok {
			return fmt.Errorf("event %s was acknowledged and not delivered", id)
		}
	}
	return nil
}

func TestSQLPartsOutlastAnOutage(t *testing.T) {
	leavesNothing(t)
	server, ctx := servers.StartPostgres(t), t.Context()
	proxy := faultproxy.New(t, server.Addr)
	store := sqlThrough(t, server, proxy)
	m := must(tripfsm.New(must(store.Trips(ctx)), nil))
	ranges, pool, nodes := must(store.Ranges(ctx, "codes")), must(store.KeyPool(ctx, "codes")), must(store.Nodes(ctx))
	marks, sink, buckets := must(store.Marks(ctx, "likes")), must(store.Sink(ctx, "views")), must(store.Buckets(ctx, "clicks"))
	follows, posts := must(store.Follows(ctx)), must(store.Posts(ctx))
	var post mail
	relayTo(t, store, post.receive)
	var id atomic.Int64
	survive(t, proxy, sqlLimits,
		func(ctx context.Context) error {
			n := id.Add(1)
			return ignore(m.Request(ctx, tripfsm.Request{TripID: n, RiderID: n}))
		},
		func(ctx context.Context) error { return ignore(m.Matching(ctx, 0, 10)) },
		func(ctx context.Context) error { return ignore(ranges.Reserve(ctx, "fingerprint", 10)) },
		func(ctx context.Context) error { return ignore(pool.Add(ctx, []string{"k"})) },
		func(ctx context.Context) error { return ignore(nodes.Lease(ctx, "owner", time.Now(), time.Minute)) },
		func(ctx context.Context) error { return ignore(marks.Set(ctx, "k", id.Add(1), true)) },
		func(ctx context.Context) error { _, _, err := sink.Read(ctx, []string{"k"}, nil); return err },
		func(ctx context.Context) error { return ignore(buckets.Totals(ctx, []string{"k"})) },
		func(ctx context.Context) error { return follows.Follow(ctx, 1, 2) },
		func(ctx context.Context) error { return ignore(posts.Recent(ctx, []int64{1}, 0, 20)) },
		post.send(must(store.Outbox(ctx))),
	)
	settle(t, post.arrived)
}

func TestKafkaLogOutlastsAnOutage(t *testing.T) {
	leavesNothing(t)
	brokers, prefix := servers.Kafka(t), servers.Prefix()+"."
	if len(brokers) > 1 {
		servers.Unavailable(t, "one proxy needs one broker")
	}
	proxy := faultproxy.New(t, brokers[0])
	client := must(kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.Dialer(func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, proxy.Addr())
	})))
	t.Cleanup(func() {
		client.Close() // some of its connections are cut
		admin := must(kgo.NewClient(kgo.SeedBrokers(brokers...)))
		defer admin.Close()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 30*time.Second)
		defer cancel()
		name := prefix + "mail"
		topics, groups := kmsg.NewPtrDeleteTopicsRequest(), kmsg.NewPtrDeleteGroupsRequest()
		topics.TopicNames, topics.Topics = []string{name}, []kmsg.DeleteTopicsRequestTopic{{Topic: &name}}
		groups.Groups = []string{prefix + "readers:mail"}
		assert.NoError(t, errors.Join(ignore(topics.RequestWith(ctx, admin)), ignore(groups.RequestWith(ctx, admin))))
	})
	log := must(kafkalog.New(client, &kafkalog.Options{Prefix: prefix, Partitions: 1}))
	var post mail
	assert.NoError(t, log.Subscribe("mail", "readers", post.receive))
	background(t, log.Run)
	survive(t, proxy, kafkaLimits, post.send(log))
	settle(t, post.arrived)
}
