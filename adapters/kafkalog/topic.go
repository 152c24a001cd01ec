package kafkalog

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
)

// A topic is what a log knows of one Kafka topic. It is replaced, never changed.
type topic struct {
	name string
	id   [16]byte
	// generation counts the times that the topic was found deleted and made anew.
	generation int
	// batchBytes is the largest batch that both the brokers and the client take.
	batchBytes int64
	// inFlight is set if the brokers take less than the client would put in a batch.
	// They would refuse such a batch whole, so no more than batchBytes are in flight.
	inFlight *semaphore.Weighted
}

// topic returns a topic that exists, as far as is known.
func (l *Log) topic(ctx context.Context, name string) (*topic, error) {
	if t := l.knownTopic(name); t != nil {
		return t, ctx.Err()
	}
	return l.checkTopic(ctx, name)
}

func (l *Log) knownTopic(name string) *topic {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.topics[name]
}

// checkTopic asks the brokers about a topic, and creates it if it is missing.
func (l *Log) checkTopic(ctx context.Context, name string) (*topic, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case result := <-l.startCheck(name):
		return result.Val.(*topic), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// startCheck starts a check unless one is under way. Callers share it, so it
// runs under the client's context rather than theirs.
func (l *Log) startCheck(name string) <-chan singleflight.Result {
	return l.checks.DoChan(name, func() (any, error) {
		ctx, cancel := context.WithTimeout(l.client.Context(), l.opts.Timeout)
		defer cancel()
		return l.loadTopic(ctx, name)
	})
}

func (l *Log) loadTopic(ctx context.Context, name string) (*topic, error) {
	id, created, err := l.ensureTopic(ctx, name)
	if err != nil {
		return nil, err
	}
	t := topic{name: name, id: id}
	if old := l.knownTopic(name); old != nil {
		// Brokers before 2.8 have no topic ids.
		if old.id == id && !created {
			return old, nil
		}
		l.opts.Logger.ErrorContext(ctx, "kafkalog: the topic was deleted, with its events, and exists anew", "topic", name)
		l.client.PurgeTopicsFromProducing(name) // or the client refuses the new one
		t.generation = old.generation + 1
	}
	loaded := l.withBatchBytes(t, l.configureTopic(ctx, name))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.topics[name] = loaded
	return loaded, nil
}

// halveBatches follows the refusal of a batch that should have fitted. The
// topic's limit has been lowered, or this client may not read it.
func (l *Log) halveBatches(t *topic) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.topics[t.name] == t {
		l.topics[t.name] = l.withBatchBytes(*t, t.batchBytes/2)
	}
}

// withBatchBytes returns t for brokers that take batches of up to brokerBytes.
func (l *Log) withBatchBytes(t topic, brokerBytes int64) *topic {
	clientBytes := int64(l.client.OptValue(kgo.ProducerBatchMaxBytesFn).(func(string) int32)(t.name))
	t.batchBytes = min(brokerBytes, clientBytes)
	if brokerBytes < clientBytes {
		t.inFlight = semaphore.NewWeighted(t.batchBytes)
	}
	return &t
}

// reserve waits until that many bytes may be in flight. A record that is larger
// than a batch waits to be alone: compressed, it may still fit.
func (t *topic) reserve(ctx context.Context, bytes int64) (release func(), err error) {
	if t.inFlight == nil {
		return func() {}, nil
	}
	bytes = min(bytes, t.batchBytes)
	if err := t.inFlight.Acquire(ctx, bytes); err != nil {
		return nil, err
	}
	return func() { t.inFlight.Release(bytes) }, nil
}
