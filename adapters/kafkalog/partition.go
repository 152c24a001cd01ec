package kafkalog

import (
	"container/list"
	"context"
	"strconv"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gathuni/gathuni/events"
)

// pauseBytes is how much of a partition may wait for handlers before fetching pauses.
const pauseBytes = 4 << 20

var unknownOffset = kgo.EpochOffset{Epoch: -1, Offset: -1}

// A partition tracks which of its fetched records are not yet handled. Keys finish
// out of order, and the offset that is safe to commit is that of the oldest such record.
type partition struct {
	consumer *consumer
	client   *kgo.Client
	number   int32
	// ctx is the context of its handlers, each of which holds handlers for reading.
	ctx      context.Context
	cancel   context.CancelFunc
	handlers sync.RWMutex

	committed kgo.EpochOffset // guarded by consumer.committing

	mu        sync.Mutex
	next      kgo.EpochOffset // of the next record to be fetched
	unhandled list.List       // of *delivery, oldest first
	bytes     int
	paused    bool
}

// A delivery is a fetched record that waits for its handler.
type delivery struct {
	partition   *partition
	element     *list.Element
	offset      kgo.EpochOffset
	bytes       int
	event       events.Event
	undecodable error // if set, event stands in for a record that is not one
}

// orderKey is the key in the scheduler. Records that are not events all share one,
// so that they hold at most one worker while their dead letters cannot be written.
func (d *delivery) orderKey() string {
	if d.undecodable != nil {
		return ""
	}
	return strconv.Itoa(int(d.partition.number)) + ":" + d.event.Key
}

func newPartition(c *consumer, client *kgo.Client, number int32, committed kgo.EpochOffset) *partition {
	ctx, cancel := context.WithCancel(c.ctx)
	return &partition{
		consumer:  c,
		client:    client,
		number:    number,
		ctx:       ctx,
		cancel:    cancel,
		committed: committed,
		next:      committed,
	}
}

// name is the partition as the client's methods take it.
func (p *partition) name() map[string][]int32 {
	return map[string][]int32{p.consumer.topic.name: {p.number}}
}

func (p *partition) add(r *kgo.Record) *delivery {
	d := &delivery{
		partition: p,
		offset:    kgo.EpochOffset{Epoch: r.LeaderEpoch, Offset: r.Offset},
		bytes:     256 + len(r.Key) + len(r.Value),
	}
	d.event, d.undecodable = decode(p.consumer.sub.Topic, r)

	p.mu.Lock()
	defer p.mu.Unlock()
	d.element = p.unhandled.PushBack(d)
	p.next = kgo.EpochOffset{Epoch: r.LeaderEpoch, Offset: r.Offset + 1}
	p.bytes += d.bytes
	if p.bytes > pauseBytes && !p.paused {
		p.paused = true
		p.client.PauseFetchPartitions(p.name())
	}
	return d
}

func (p *partition) markHandled(d *delivery) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unhandled.Remove(d.element)
	p.bytes -= d.bytes
	if p.bytes <= pauseBytes && p.paused {
		p.paused = false
		p.client.ResumeFetchPartitions(p.name())
	}
}

// noteLogStart takes the offset of the oldest record that Kafka still has.
func (p *partition) noteLogStart(start int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if start <= p.next.Offset {
		return
	}
	if p.next.Offset >= 0 { // a new group has missed nothing
		p.consumer.reportGap("partition", p.number, "first_offset", p.next.Offset, "events", start-p.next.Offset)
	}
	p.next = kgo.EpochOffset{Epoch: -1, Offset: start}
}

// safeOffset returns the offset before which everything has been handled.
func (p *partition) safeOffset() kgo.EpochOffset {
	p.mu.Lock()
	defer p.mu.Unlock()
	if oldest := p.unhandled.Front(); oldest != nil {
		return oldest.Value.(*delivery).offset
	}
	return p.next
}

func (p *partition) unhandledCount() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.unhandled.Len()
}

// close waits for the handlers of a partition that has been cancelled.
func (p *partition) close() {
	p.handlers.Lock()
	defer p.handlers.Unlock()
	p.client.ResumeFetchPartitions(p.name()) // a pause would outlast the assignment
}
