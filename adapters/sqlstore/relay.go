package sqlstore

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/relay"
)

// RelayOptions configures a [Relay]. Zero fields mean the defaults.
type RelayOptions struct {
	// Poll is how often to look for the events of other processes, from 1 ms to
	// an hour. Those added through the same [Store] wake the relay at once. The
	// default is 100 ms.
	Poll time.Duration
	// Lease is how long a group waits for a relay that has died, from 100 ms to
	// an hour. The default is 5 s.
	Lease time.Duration
}

// RelayStats counts a relay's work.
type RelayStats struct {
	Published int64 // events that this relay deleted, once every group had them
	Errors    int64 // failures of the database or the publisher, all retried
}

// A Relay moves events from an [Outbox] to a publisher, at least once and in order
// for each key. Run one in every process. An event that keeps failing is reported
// to the store's logger, and holds up only its own key.
//
// If the publisher is an [events.Deliverer], such as [events.MemoryLog], the relay
// records each of its groups in the database. An event stays until every recorded
// group has handled it, in whichever process, so a crash loses nothing. Dead letters
// go to the outbox. Any other publisher is recorded as the one group [PublisherGroup],
// and has an event once its Publish returns nil.
type Relay struct{ relay relay.Relay }

// NewRelay returns a relay from outbox to a publisher.
func NewRelay(outbox *Outbox, to events.Publisher, opts *RelayOptions) (*Relay, error) {
	if outbox == nil || to == nil {
		return nil, fmt.Errorf("%w: a relay needs an outbox and a publisher", ErrInvalid)
	}
	if other, ok := to.(*Outbox); ok && other.s.DB() == outbox.s.DB() {
		return nil, fmt.Errorf("%w: a relay cannot publish to its own outbox", ErrInvalid)
	}
	opts = cmp.Or(opts, &RelayOptions{})
	poll := cmp.Or(opts.Poll, 100*time.Millisecond)
	lease := cmp.Or(opts.Lease, 5*time.Second)
	if poll < time.Millisecond || lease < 100*time.Millisecond || max(poll, lease) > time.Hour {
		return nil, fmt.Errorf("%w: Poll must be 1ms to 1h and Lease 100ms to 1h, not %v and %v", ErrInvalid, poll, lease)
	}
	return &Relay{relay.Relay{Outbox: relayOutbox{outbox}, To: to, Poll: poll, Lease: lease, Logger: outbox.s.log}}, nil
}

// Run relays until ctx ends, and retries every failure. It then goes on for up to
// five seconds while events wait. Those that are left stay in the outbox, and its
// error, which wraps [events.ErrNotDrained], counts them. It returns that error early
// if the publisher is a log that has closed, so stop the relay before the log.
func (r *Relay) Run(ctx context.Context) error { return r.relay.Run(ctx) }

// Stats returns the counts so far.
func (r *Relay) Stats() RelayStats {
	return RelayStats{Published: r.relay.Deleted.Load(), Errors: r.relay.Errors.Load()}
}

// relayOutbox implements [relay.Outbox], in the files outbox_*.go.
type relayOutbox struct{ *Outbox }

func (o relayOutbox) Changed() <-chan struct{} { return o.s.wake.Next() }

func (o relayOutbox) AddedOutside() int64 { return o.s.addedOutside.Load() }
