package sqlstore

import (
	"context"
	"fmt"
	"slices"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/relay"
	"github.com/gathuni/gathuni/internal/sqlrows"
)

// PublisherGroup is both the topic and the name under which a [Relay] records a
// publisher that takes every topic, such as Kafka.
const PublisherGroup = relay.Everything

// AddGroup makes the outbox keep a topic's events, those in it now and all later
// ones, until group has handled them. A [Relay] does this for its own groups when it
// starts. Call it for a group whose process will first start later than the others.
func (o *Outbox) AddGroup(ctx context.Context, topic, group string) error {
	sub, err := checkGroup(topic, group)
	if err != nil {
		return err
	}
	_, err = relayOutbox{o}.Record(ctx, []relay.Group{{Subscription: sub}})
	return wrap("add a group", err)
}

// RetireGroup stops keeping events for a group that will not run again, and deletes
// those that the other groups have handled. Stop its processes first, or they
// record it anew.
func (o *Outbox) RetireGroup(ctx context.Context, topic, group string) error {
	sub, err := checkGroup(topic, group)
	if err != nil {
		return err
	}
	return wrap("retire a group", relayOutbox{o}.Retire(ctx, sub))
}

// Groups lists the groups that the outbox keeps events for, by topic and then name.
// It leaves out watches, which end with their processes.
func (o *Outbox) Groups(ctx context.Context) ([]events.Subscription, error) {
	groups, err := o.groupsWhere(ctx, o.s.db, `expires_us IS NULL`)
	return groups, wrap("list groups", err)
}

func checkGroup(topic, group string) (events.Subscription, error) {
	sub := events.Subscription{Topic: topic, Group: group}
	if topic == PublisherGroup && group == PublisherGroup {
		return sub, nil
	}
	if err := sub.Validate(); err != nil {
		return sub, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return sub, nil
}

func (o *Outbox) groupsWhere(ctx context.Context, q session, condition string) ([]events.Subscription, error) {
	return queryAll(ctx, q, func(rows sqlrows.Row) (sub events.Subscription, err error) {
		err = rows.Scan(&sub.Topic, &sub.Group)
		return sub, err
	}, `SELECT topic, name FROM gathuni_outbox_groups WHERE `+condition+` ORDER BY topic, name`)
}

// withGroupsLocked runs fn while nobody else acknowledges events or changes groups.
// Otherwise two groups that finish an event together would each leave it to the
// other. Adding and reading events never wait for this lock.
func (o *Outbox) withGroupsLocked(ctx context.Context, fn func(tx session) error) error {
	return o.s.write(ctx, func(tx session) error {
		if o.s.dialect == Postgres {
			if _, err := tx.exec(ctx, `LOCK TABLE gathuni_outbox_groups IN EXCLUSIVE MODE; SELECT `+useIndexes); err != nil {
				return err
			}
		}
		return fn(tx)
	})
}

func (o relayOutbox) Record(ctx context.Context, groups []relay.Group) (added bool, err error) {
	err = o.withGroupsLocked(ctx, func(tx session) error {
		known, err := o.groupsWhere(ctx, tx, `TRUE`)
		if err != nil {
			return err
		}
		for _, group := range groups {
			if !slices.Contains(known, group.Subscription) {
				added = true
				if err := o.insertGroup(ctx, tx, group.Subscription); err != nil {
					return err
				}
			}
			if err := o.renewGroup(ctx, tx, group); err != nil {
				return err
			}
		}
		return o.retireExpired(ctx, tx)
	})
	return added && err == nil, err
}

func (o *Outbox) insertGroup(ctx context.Context, tx session, sub events.Subscription) error {
	_, err := tx.exec(ctx, `INSERT INTO gathuni_outbox_groups (topic, name) VALUES ($1, $2)`, sub.Topic, sub.Group)
	if err != nil {
		return err
	}
	_, err = tx.exec(ctx, `INSERT INTO gathuni_outbox_unacked (topic, group_name, seq, event_key)
		SELECT topic, $2, seq, event_key FROM gathuni_outbox WHERE`+topicOf(sub)+` AND partly_acked = TRUE`, sub.Topic, sub.Group)
	return err
}

func (o *Outbox) renewGroup(ctx context.Context, tx session, group relay.Group) error {
	if group.TTL == 0 {
		return nil
	}
	_, err := tx.exec(ctx, `UPDATE gathuni_outbox_groups SET expires_us = `+o.s.dialect.clock()+` + $3
		WHERE topic = $1 AND name = $2`, group.Topic, group.Group, group.TTL.Microseconds())
	return err
}

func (o *Outbox) retireExpired(ctx context.Context, tx session) error {
	expired, err := o.groupsWhere(ctx, tx, `expires_us <= `+o.s.dialect.clock())
	if err != nil {
		return err
	}
	for _, sub := range expired {
		if err := o.deleteGroup(ctx, tx, sub); err != nil {
			return err
		}
	}
	return nil
}

func (o relayOutbox) Retire(ctx context.Context, sub events.Subscription) error {
	return o.withGroupsLocked(ctx, func(tx session) error { return o.deleteGroup(ctx, tx, sub) })
}

func (o *Outbox) deleteGroup(ctx context.Context, tx session, sub events.Subscription) error {
	for _, statement := range []string{
		`DELETE FROM gathuni_outbox_groups WHERE topic = $1 AND name = $2`,
		`DELETE FROM gathuni_outbox_leases WHERE` + topicOf(sub) + ` AND group_name = $2`,
		`DELETE FROM gathuni_outbox_floors WHERE` + topicOf(sub) + ` AND group_name = $2`,
		`DELETE FROM gathuni_outbox_unacked WHERE` + topicOf(sub) + ` AND group_name = $2`,
	} {
		if _, err := tx.exec(ctx, statement, sub.Topic, sub.Group); err != nil {
			return err
		}
	}
	_, err := tx.exec(ctx, `DELETE FROM gathuni_outbox AS e WHERE`+topicOf(sub)+` AND partly_acked = TRUE AND`+hasNoUnacked, sub.Topic)
	return err
}

// topicOf is a condition for the rows of sub's topic, which is $1.
func topicOf(sub events.Subscription) string {
	if sub.Topic == PublisherGroup {
		return ` $1 = '*'`
	}
	return ` topic = $1`
}
