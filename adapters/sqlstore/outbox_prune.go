package sqlstore

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/sqlrows"
)

// UnwantedTripEvents is how long the outbox keeps the events of [Trips] while no
// group is recorded for them, as in a program that runs no [Relay]. The trips'
// history holds the same changes.
const UnwantedTripEvents = 30 * 24 * time.Hour

// One trip event in pruneEvery also deletes up to pruneRows unwanted ones.
const (
	pruneEvery = 64
	pruneRows  = 500
)

// Prune deletes the events of a topic whose Time is older than age, and returns how
// many. It deletes nothing while a group is recorded for the topic. Use it for dead
// letters that you have dealt with, or for a topic that nobody reads any more.
func (o *Outbox) Prune(ctx context.Context, topic string, age time.Duration) (int64, error) {
	if _, err := checkGroup(topic, "any"); err != nil || age < 0 {
		return 0, fmt.Errorf("%w: Prune needs a topic and an age that is not negative, not %.40q and %v", ErrInvalid, topic, age)
	}
	d := o.s.dialect
	old := d.freshSQL("$1", `time_us < `+d.clock()+` - $2`) + d.firstRows("$3")
	var total int64
	for {
		n, err := o.s.exec(ctx, `DELETE FROM gathuni_outbox WHERE seq`+d.inQuery(old)+` AND`+topicHasNoGroup,
			topic, age.Microseconds(), pruneRows)
		total += n
		if err != nil || n == 0 {
			return total, wrap("prune events", err)
		}
	}
}

// topicHasNoGroup is a condition on the topic $1.
const topicHasNoGroup = ` NOT EXISTS (SELECT 1 FROM gathuni_outbox_groups WHERE topic IN ($1, '*'))`

// addTripEvent is [Outbox.Add] for a caller whose lock on the trip orders e's key.
func (o *Outbox) addTripEvent(ctx context.Context, tx session, e events.Event) error {
	rows, args, err := o.s.dialect.eventRows([]events.Event{e})
	if err != nil {
		return err
	}
	o.s.added.Add(1)
	if _, err := tx.exec(ctx, insertEvents+rows, args...); err != nil {
		return wrap("add an event", err)
	}
	if o.tripEvents.Add(1)%pruneEvery != 1 {
		return nil
	}
	return wrap("prune events", o.pruneUnwanted(ctx, tx, e.Topic))
}

// pruneUnwanted looks only at a topic's oldest events, so it is cheap however many there are.
func (o *Outbox) pruneUnwanted(ctx context.Context, tx session, topic string) error {
	d := o.s.dialect
	cutoff := d.clock() + ` - $2`
	unwanted := topicHasNoGroup + ` AND (SELECT since_us FROM gathuni_outbox_since) < ` + cutoff
	oldest := d.freshSQL("$1", unwanted) + d.firstRows("$3") + d.skipLocked()
	_, err := tx.exec(ctx, `DELETE FROM gathuni_outbox WHERE seq`+d.inQuery(oldest)+` AND time_us < `+cutoff,
		topic, UnwantedTripEvents.Microseconds(), pruneRows)
	return err
}

func (o relayOutbox) Tidy(ctx context.Context) error {
	if o.s.dialect != Postgres {
		return nil
	}
	if err := o.pruneKeyLocks(ctx); err != nil {
		return err
	}
	return o.dropWrongFloors(ctx)
}

// pruneKeyLocks deletes the rows of the keys that no transaction holds.
func (o *Outbox) pruneKeyLocks(ctx context.Context) error {
	free := `SELECT hash FROM gathuni_outbox_key_locks WHERE hash >= $1 ORDER BY hash` +
		Postgres.firstRows("$2") + Postgres.skipLocked()
	for from := int64(math.MinInt64); ; {
		var hashes []int64
		err := o.s.write(ctx, func(tx session) (err error) {
			hashes, err = queryAll(ctx, tx, sqlrows.ScanOne[int64],
				`DELETE FROM gathuni_outbox_key_locks WHERE hash`+Postgres.inQuery(free)+` RETURNING hash`, from, pruneRows)
			return err
		})
		if err != nil || len(hashes) < pruneRows {
			return err
		}
		from = slices.Max(hashes)
	}
}
