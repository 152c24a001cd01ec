package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gathuni/gathuni/events"
)

const (
	// chunkBytes is how much of one Publish is handed to the client at a time.
	chunkBytes = MaxPendingBytes / 8
	// recordOverhead covers the headers of a record and of a batch that holds only it.
	recordOverhead = 128
	// slowProduce is how long a produce may take before its topic is checked. The
	// client would take much longer to give up on a topic that has been deleted.
	slowProduce = time.Second
)

// Publish implements [events.Publisher]. It creates a topic that is missing. Its
// error wraps [events.ErrInvalid], [ErrTooLarge] or [ErrUnavailable].
func (l *Log) Publish(ctx context.Context, list ...events.Event) error {
	byTopic := map[string][]events.Event{}
	for _, e := range list {
		if err := e.Validate(); err != nil {
			return err
		}
		byTopic[e.Topic] = append(byTopic[e.Topic], e)
	}
	ctx, cancel := context.WithTimeout(ctx, l.opts.Timeout)
	defer cancel()
	for name, list := range byTopic {
		err := l.publishTo(ctx, l.opts.Prefix+name, list)
		if errors.Is(err, ErrTooLarge) {
			return err
		}
		if err != nil {
			return fmt.Errorf("%w: %w", ErrUnavailable, err)
		}
	}
	return nil
}

// publishTo sends the events of one topic, a chunk at a time.
func (l *Log) publishTo(ctx context.Context, name string, list []events.Event) error {
	for len(list) > 0 {
		t, err := l.topic(ctx, name)
		if err != nil {
			return err
		}
		c, err := nextChunk(t, list)
		if err != nil {
			return err
		}
		results, err := l.produce(ctx, t, c)
		if err != nil {
			return err
		}
		rest := list[len(c.events):]
		if err := results.FirstErr(); err != nil {
			if err := l.prepareResend(ctx, t, c, err); err != nil {
				return err
			}
			rest = append(c.failed(results), rest...)
		}
		list = rest
	}
	return nil
}

// prepareResend returns nil if the cause of a chunk's failure has been put right.
func (l *Log) prepareResend(ctx context.Context, t *topic, c chunk, cause error) error {
	if errors.Is(cause, kerr.MessageTooLarge) {
		if c.bytes > t.batchBytes {
			e := c.events[0]
			return fmt.Errorf("%w: event %s of topic %s has %d bytes: %w", ErrTooLarge, e.ID, e.Topic, c.bytes, cause)
		}
		l.halveBatches(t)
		return nil
	}
	if now, err := l.checkTopic(ctx, t.name); err == nil && now.generation != t.generation {
		return nil
	}
	return cause
}

// A chunk is the events that are handed to the client together.
type chunk struct {
	events  []events.Event
	records []*kgo.Record
	bytes   int64
}

// nextChunk encodes the start of list. An event that may be too large for a batch
// goes alone, so that if it is refused, no later event of its key has passed it.
func nextChunk(t *topic, list []events.Event) (chunk, error) {
	limit := int64(chunkBytes)
	if t.inFlight != nil {
		limit = t.batchBytes
	}
	var c chunk
	for _, e := range list {
		record, err := encode(t.name, e)
		if err != nil {
			return chunk{}, err
		}
		size := int64(recordOverhead + len(record.Key) + len(record.Value))
		large := size > t.batchBytes
		if len(c.records) > 0 && (large || c.bytes+size > limit) {
			break
		}
		c.records = append(c.records, record)
		c.bytes += size
		if large {
			break
		}
	}
	c.events = list[:len(c.records)]
	return c, nil
}

// failed returns the events that were not written, in their order.
func (c chunk) failed(results kgo.ProduceResults) []events.Event {
	written := map[*kgo.Record]bool{}
	for _, result := range results {
		written[result.Record] = result.Err == nil
	}
	var failed []events.Event
	for i, record := range c.records {
		if !written[record] {
			failed = append(failed, c.events[i])
		}
	}
	return failed
}

// produce hands a chunk to the client, and waits for the brokers until ctx ends.
//
// The records themselves are never cancelled, because the client would then fail
// every record of their partitions, whoever sent it. So they count as pending
// until the client is done with them, which may be long after the caller has left.
func (l *Log) produce(ctx context.Context, t *topic, c chunk) (kgo.ProduceResults, error) {
	// The least weight stands for the goroutine below.
	weight := max(c.bytes, MaxPendingBytes/MaxPendingCalls)
	if err := l.pending.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	checkSoon := time.AfterFunc(slowProduce, func() { l.startCheck(t.name) })
	release, err := t.reserve(ctx, c.bytes)
	if err != nil {
		l.pending.Release(weight)
		return nil, err
	}
	done := make(chan kgo.ProduceResults, 1)
	go func() {
		defer l.pending.Release(weight)
		defer release()
		defer checkSoon.Stop()
		done <- l.client.ProduceSync(context.WithoutCancel(ctx), c.records...)
	}()
	select {
	case results := <-done:
		return results, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
