package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/background"
	"github.com/gathuni/gathuni/internal/scheduler"
)

// requestTimeout bounds a commit, a check, or the request to leave a group.
const requestTimeout = 3 * time.Second

// A consumer is this process's member of one group, or one watch.
//
// It polls records and hands them to a scheduler. A rebalance waits only for that
// hand-over, so a handler may be retried for hours without the member being thrown out.
type consumer struct {
	log       *Log
	sub       subscription
	topic     *topic
	logger    *slog.Logger
	client    *kgo.Client
	scheduler *scheduler.Scheduler[*delivery]
	// ctx is the parent of the handlers' contexts, and stop ends it.
	ctx     context.Context
	stop    context.CancelFunc
	deleted atomic.Bool // the topic is no longer the one that was read

	committing sync.Mutex // keeps a partition's commits in order
	mu         sync.Mutex
	partitions map[int32]*partition
}

// consume serves a subscription until ctx ends, and starts anew if its topic is deleted.
func (l *Log) consume(ctx context.Context, sub subscription) error {
	logger := l.opts.Logger.With("topic", sub.Topic, "group", sub.Group)
	for ctx.Err() == nil {
		c := &consumer{log: l, sub: sub, logger: logger, partitions: map[int32]*partition{}}
		if err := c.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *consumer) run(ctx context.Context) error {
	c.ctx, c.stop = context.WithCancel(ctx)
	defer c.stop()
	if !c.awaitTopic() {
		return nil
	}
	// The client outlives ctx by long enough to commit and to leave the group.
	clientCtx, cancel := background.WithGrace(c.ctx, 2*requestTimeout)
	defer cancel()
	if err := c.connect(clientCtx); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	c.scheduler = scheduler.New(c.ctx, c.log.opts.Concurrency, c.try)
	var upkeep sync.WaitGroup
	upkeep.Go(func() {
		background.Loop{Interval: time.Second, Work: c.upkeep}.Run(c.ctx)
	})

	for c.ctx.Err() == nil {
		c.poll()
	}

	upkeep.Wait()
	c.scheduler.Stop()
	c.reportUnhandled()
	c.client.Close() // which revokes every partition, and so commits
	return nil
}

// awaitTopic creates the topic if need be. It reports false if the consumer stopped first.
func (c *consumer) awaitTopic() bool {
	name := c.log.opts.Prefix + c.sub.Topic
	err := background.DefaultBackoff.Retry(c.ctx, background.AnyError, func() (err error) {
		c.topic, err = c.log.checkTopic(c.ctx, name)
		c.warn(err)
		return err
	})
	if err != nil {
		return false
	}
	// Dead letters that are there already must not wait for the next to be kept.
	ctx, cancel := context.WithTimeout(c.ctx, requestTimeout)
	defer cancel()
	c.log.configureTopic(ctx, events.DeadTopic(name))
	return true
}

func (c *consumer) connect(ctx context.Context) (err error) {
	// The caller's own settings come after these, and so override them.
	defaults := []kgo.Opt{
		kgo.SessionTimeout(10 * time.Second),
		kgo.HeartbeatInterval(time.Second),
		kgo.FetchMaxWait(500 * time.Millisecond),
		kgo.FetchMaxBytes(8 << 20),
		kgo.MetadataMinAge(250 * time.Millisecond),
	}
	required := []kgo.Opt{
		kgo.WithContext(ctx),
		kgo.ConsumeTopics(c.topic.name),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
	}
	position := []kgo.Opt{
		kgo.ConsumerGroup(c.log.opts.Prefix + c.sub.Group + ":" + c.sub.Topic),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		kgo.DisableAutoCommit(),
		kgo.BlockRebalanceOnPoll(),
		kgo.OnOffsetsFetched(c.assigned),
		kgo.OnPartitionsRevoked(c.revoked),
		kgo.OnPartitionsLost(c.lost),
	}
	if c.sub.watch {
		position = []kgo.Opt{kgo.ConsumeResetOffset(kgo.NewOffset().AfterMilli(max(c.sub.since.UnixMilli(), 0)))}
	}
	c.client, err = kgo.NewClient(slices.Concat(defaults, c.log.client.Opts(), required, position)...)
	return err
}

func (c *consumer) poll() {
	fetches := c.client.PollFetches(c.ctx)
	defer c.client.AllowRebalance()
	fetches.EachError(func(_ string, _ int32, err error) {
		if _, lost := errors.AsType[*kgo.ErrDataLoss](err); lost {
			c.reportGap("error", err)
		} else {
			c.warn(err)
		}
	})
	fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
		if len(fetched.Records) == 0 {
			return
		}
		p := c.partition(c.client, fetched.Partition, unknownOffset)
		p.noteLogStart(min(fetched.LogStartOffset, fetched.Records[0].Offset))
		for _, record := range fetched.Records {
			d := p.add(record)
			c.scheduler.Add(d.orderKey(), d)
		}
	})
}

// try makes one attempt at a delivery, for the scheduler.
func (c *consumer) try(_ context.Context, d *delivery) error {
	p := d.partition
	p.handlers.RLock()
	defer p.handlers.RUnlock()
	if p.ctx.Err() != nil {
		return nil // the partition's next owner will read it again
	}
	var err error
	if d.undecodable != nil {
		err = c.log.subs.Bury(p.ctx, c.sub.Subscription, d.event, d.undecodable, c.log)
	} else {
		err = c.log.subs.Try(p.ctx, c.sub.Subscription, d.event, c.log)
	}
	if err == nil {
		p.markHandled(d)
	}
	return err
}

// partition returns the state of a partition. If that is new, it starts at committed.
func (c *consumer) partition(client *kgo.Client, number int32, committed kgo.EpochOffset) *partition {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.partitions[number] == nil {
		c.partitions[number] = newPartition(c, client, number, committed)
	}
	return c.partitions[number]
}

func (c *consumer) allPartitions() []*partition {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.partitions))
}

// drop forgets some partitions, and returns them once their handlers have ended.
func (c *consumer) drop(numbers []int32) []*partition {
	var dropped []*partition
	c.mu.Lock()
	for _, number := range numbers {
		if p := c.partitions[number]; p != nil {
			p.cancel()
			dropped = append(dropped, p)
			delete(c.partitions, number)
		}
	}
	c.mu.Unlock()
	for _, p := range dropped {
		p.close()
	}
	return dropped
}

func (c *consumer) reportUnhandled() {
	unhandled := 0
	for _, p := range c.allPartitions() {
		unhandled += p.unhandledCount()
	}
	if unhandled > 0 {
		c.logger.WarnContext(c.ctx, "kafkalog: stopped before handling all that it had fetched", "events", unhandled)
	}
}

func (c *consumer) reportGap(attributes ...any) {
	c.log.gaps.Add(1)
	c.logger.ErrorContext(c.ctx, "kafkalog: gap: Kafka deleted events that this group may not have read", attributes...)
}

func (c *consumer) warn(err error) {
	if err != nil && c.ctx.Err() == nil {
		c.logger.WarnContext(c.ctx, "kafkalog: consumer will retry", "error", err)
	}
}
