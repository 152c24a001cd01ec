package relay

import (
	"context"
	"time"

	"github.com/gathuni/gathuni/events"
)

// Everything is both the topic and the name of the group that stands for a durable
// log, such as Kafka. It takes every topic, and has groups of its own.
const Everything = "*"

// A Row is an event in the outbox. Seq rises with the order of a key's events.
type Row struct {
	Seq int64
	events.Event
}

// A Group is a subscription that the outbox keeps events for.
type Group struct {
	events.Subscription
	// TTL, if set, retires the group unless it is recorded again within that time.
	TTL time.Duration
}

// A Backlog is the events of one topic that one group has not acknowledged.
type Backlog struct {
	events.Subscription
	// Leased says that some worker holds it.
	Leased bool
}

// An Outbox is the database under a relay. Every method is safe to repeat.
type Outbox interface {
	// Publish takes the dead letters.
	events.Publisher
	// Changed returns a channel that is closed when this process next adds an event.
	Changed() <-chan struct{}
	// AddedOutside counts the changes that may have been reported before their commit.
	AddedOutside() int64
	// Tidy does the outbox's housekeeping, which may be slow.
	Tidy(ctx context.Context) error

	// Record adds or renews groups, and reports whether any was new. A new group
	// gets every event that is still in the outbox. It also retires expired groups.
	Record(ctx context.Context, groups []Group) (added bool, err error)
	// Retire removes a group, and deletes the events that waited only for it.
	Retire(ctx context.Context, sub events.Subscription) error

	// Topics lists the topics that have events, and may list some that no longer do.
	Topics(ctx context.Context) ([]string, error)
	// Backlogs returns those backlogs of subs that have events.
	Backlogs(ctx context.Context, subs []events.Subscription) ([]Backlog, error)
	// Count returns the size of a backlog.
	Count(ctx context.Context, sub events.Subscription) (int64, error)
	// Oldest returns the start of a backlog in order, leaving out some keys. It
	// returns at most limit rows, and fewer if they are large.
	Oldest(ctx context.Context, sub events.Subscription, exceptKeys []string, limit int) ([]Row, error)
	// Data reads a row's data again. It returns nil if the row has been deleted.
	Data(ctx context.Context, row Row) ([]byte, error)
	// Ack takes rows out of a backlog. It deletes those that no other group is
	// waiting for, and returns how many that was.
	Ack(ctx context.Context, sub events.Subscription, rows []Row) (deleted int64, err error)

	// Acquire takes the lease on a backlog, unless another token holds it.
	Acquire(ctx context.Context, sub events.Subscription, token string, d time.Duration) (bool, error)
	// Renew extends a lease, even one that has run out, unless it has been taken since.
	Renew(ctx context.Context, sub events.Subscription, token string, d time.Duration) (bool, error)
	// Release ends a lease if token still holds it.
	Release(ctx context.Context, sub events.Subscription, token string) error
}
