package relay

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/gathuni/gathuni/events"
)

// publisherConcurrency is how many keys are retried at once after a batch fails.
const publisherConcurrency = 64

// A target is where the events of one group go.
type target struct {
	watch       bool
	concurrency int
	// send makes one attempt at one event.
	send func(context.Context, events.Event) error
	// sendBatch, if set, is tried first with all the events of a read.
	sendBatch func(context.Context, ...events.Event) error
}

// targets are this process's groups, by their names in the outbox.
type targets map[events.Subscription]target

func (r *Relay) targets(ctx context.Context) (targets, error) {
	deliverer, ok := r.To.(events.Deliverer)
	if !ok {
		return targets{{Topic: Everything, Group: Everything}: r.publisherTarget()}, nil
	}
	consumers, err := deliverer.Consumers(ctx)
	if err != nil {
		return nil, err
	}
	all := targets{}
	for _, c := range consumers {
		sub := c.Subscription
		if c.Watch {
			sub.Group += "-" + rand.Text() // each process's watch gets every event
		}
		all[sub] = target{
			watch:       c.Watch,
			concurrency: max(1, c.Concurrency),
			// The log itself counts and reports its handlers' failures.
			send: func(ctx context.Context, e events.Event) error { return c.Try(ctx, e, r.Outbox) },
		}
	}
	return all, nil
}

func (r *Relay) publisherTarget() target {
	return target{
		concurrency: publisherConcurrency,
		send: func(ctx context.Context, e events.Event) error {
			err := r.To.Publish(ctx, e)
			r.report(ctx, err, "topic", e.Topic, "key", e.Key, "id", e.ID)
			return err
		},
		sendBatch: func(ctx context.Context, batch ...events.Event) error {
			err := r.To.Publish(ctx, batch...)
			r.report(ctx, err, "topic", batch[0].Topic)
			return err
		},
	}
}

// now returns the targets, each under its own topic's name.
func (all targets) now(ctx context.Context, outbox Outbox) (targets, error) {
	log, ok := all[events.Subscription{Topic: Everything, Group: Everything}]
	if !ok {
		return all, nil
	}
	topics, err := outbox.Topics(ctx)
	byTopic := targets{}
	for _, topic := range topics {
		byTopic[events.Subscription{Topic: topic, Group: Everything}] = log
	}
	return byTopic, err
}

// groups returns what to record in the outbox. A watch belongs to one process,
// and so expires when three renewals in a row are missed.
func (all targets) groups(renewal time.Duration) []Group {
	var groups []Group
	for sub, target := range all {
		group := Group{Subscription: sub}
		if target.watch {
			group.TTL = 4 * renewal
		}
		groups = append(groups, group)
	}
	return groups
}
