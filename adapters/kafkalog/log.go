package kafkalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/gathuni/gathuni/events"
)

const (
	// MaxPrefixBytes limits [Options.Prefix], so that every topic name fits Kafka's 249.
	MaxPrefixBytes = 40
	// MaxPartitions limits [Options.Partitions].
	MaxPartitions = 10_000
	// MaxPendingBytes is how much a log holds for brokers that have not answered.
	MaxPendingBytes = 64 << 20
	// MaxPendingCalls is how many calls of Publish it holds for them, including
	// those whose caller has stopped waiting. Further calls wait for room.
	MaxPendingCalls = 4096
)

var (
	// ErrInvalid reports a bad client or setting, or a call out of order. It
	// wraps [events.ErrInvalid], which every log returns for a bad argument.
	ErrInvalid = fmt.Errorf("kafkalog: %w", events.ErrInvalid)
	// ErrUnavailable reports that the brokers did not accept a call in time.
	ErrUnavailable = errors.New("kafkalog: Kafka is unavailable")
	// ErrTooLarge reports an event that is over the size limit of its topic or of the
	// client. The later events of its topic in the same call were not published.
	ErrTooLarge = errors.New("kafkalog: the event is too large for Kafka")
)

// Options configures a [Log]. Zero fields mean the defaults.
type Options struct {
	// Prefix goes before every topic and group name, such as "staging.".
	Prefix string
	// Partitions is the number that a missing topic is created with, and so the
	// most processes that can share a group's work. The default is 12.
	Partitions int
	// Concurrency is how many keys a group handles at once in this process. The
	// default is 16.
	Concurrency int
	// Timeout bounds one Publish. The default is 10 seconds.
	Timeout time.Duration
	// Logger is told of failing handlers and brokers, and of gaps. Nil logs nothing.
	Logger *slog.Logger
}

// A Log is an [events.Log] on Kafka. It is safe for concurrent use.
type Log struct {
	client  *kgo.Client
	opts    Options
	pending *semaphore.Weighted // bytes
	checks  singleflight.Group  // of topics, by name
	subs    events.Subscriptions
	gaps    atomic.Int64

	mu      sync.Mutex
	topics  map[string]*topic
	list    []subscription
	started bool
}

// A subscription is a group's, or else a watch that starts at a time.
type subscription struct {
	events.Subscription
	watch bool
	since time.Time
}

var _ events.Log = (*Log)(nil)

// New returns a log that publishes through client, and consumes through copies of
// its settings. It never closes client, which must not consume anything itself and
// must partition by key, as it does by default. A bad setting is an error
// wrapping [ErrInvalid].
func New(client *kgo.Client, opts *Options) (*Log, error) {
	o := *cmp.Or(opts, &Options{})
	switch {
	case client == nil:
		return nil, fmt.Errorf("%w: nil client", ErrInvalid)
	case client.OptValue(kgo.ConsumerGroup) != "" || len(client.GetConsumeTopics()) > 0:
		return nil, fmt.Errorf("%w: the client is a consumer", ErrInvalid)
	case client.OptValue(kgo.DisableIdempotentWrite) == true:
		return nil, fmt.Errorf("%w: without idempotent writes, events can be lost or reordered", ErrInvalid)
	case len(o.Prefix) > MaxPrefixBytes || events.Subscription{Topic: o.Prefix + "t", Group: "g"}.Validate() != nil:
		return nil, fmt.Errorf("%w: Prefix must be up to %d letters, digits, '.', '_' or '-'", ErrInvalid, MaxPrefixBytes)
	case o.Partitions < 0 || o.Partitions > MaxPartitions:
		return nil, fmt.Errorf("%w: Partitions must be 0 to %d", ErrInvalid, MaxPartitions)
	case o.Concurrency < 0 || o.Concurrency > events.MaxConcurrency:
		return nil, fmt.Errorf("%w: Concurrency must be 0 to %d", ErrInvalid, events.MaxConcurrency)
	case o.Timeout < 0:
		return nil, fmt.Errorf("%w: Timeout must not be negative", ErrInvalid)
	}
	o.Partitions = cmp.Or(o.Partitions, 12)
	o.Concurrency = cmp.Or(o.Concurrency, 16)
	o.Timeout = cmp.Or(o.Timeout, 10*time.Second)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	return &Log{
		client:  client,
		opts:    o,
		pending: semaphore.NewWeighted(MaxPendingBytes),
		subs:    events.Subscriptions{Logger: o.Logger},
		topics:  map[string]*topic{},
	}, nil
}

// Subscribe implements [events.Log].
func (l *Log) Subscribe(topic, group string, h events.Handler) error {
	return l.add(subscription{Subscription: events.Subscription{Topic: topic, Group: group}}, h)
}

// Watch implements [events.Log]. It reads every partition and joins no consumer
// group. The time is compared with the publishers' clocks.
func (l *Log) Watch(topic string, since time.Time, h events.Handler) error {
	return l.add(subscription{Subscription: events.Subscription{Topic: topic}, watch: true, since: since}, h)
}

func (l *Log) add(sub subscription, h events.Handler) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.started {
		return fmt.Errorf("%w: Subscribe after Run", ErrInvalid)
	}
	if sub.watch {
		sub.Group = fmt.Sprint("watch-", len(l.list)+1)
	}
	if err := l.subs.Add(sub.Subscription, h); err != nil {
		return err
	}
	l.list = append(l.list, sub)
	return nil
}

// Run implements [events.Log]. When ctx ends it cancels the handlers, commits what
// they finished and leaves its groups. The rest stays in Kafka for the group, so it
// is no error, but the logger is told how much had been fetched.
func (l *Log) Run(ctx context.Context) error {
	l.mu.Lock()
	again := l.started
	l.started = true
	l.mu.Unlock()
	if again {
		return fmt.Errorf("%w: Run was already called", ErrInvalid)
	}
	consumers, ctx := errgroup.WithContext(ctx)
	for _, sub := range l.list {
		consumers.Go(func() error { return l.consume(ctx, sub) })
	}
	<-ctx.Done()
	return consumers.Wait()
}

// Stats returns what this process's handlers have done so far.
func (l *Log) Stats() events.Stats {
	stats := l.subs.Stats()
	stats.Gaps = l.gaps.Load()
	return stats
}
