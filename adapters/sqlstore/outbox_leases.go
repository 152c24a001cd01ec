package sqlstore

import (
	"context"
	"time"

	"github.com/gathuni/gathuni/events"
)

func (o relayOutbox) Acquire(ctx context.Context, sub events.Subscription, token string, d time.Duration) (bool, error) {
	now := o.s.dialect.clock()
	n, err := o.s.exec(ctx, `INSERT INTO gathuni_outbox_leases AS l (topic, group_name, token, expires_us)
		VALUES ($1, $2, $3, `+now+` + $4)
		ON CONFLICT (topic, group_name) DO UPDATE SET token = excluded.token, expires_us = excluded.expires_us
		WHERE l.expires_us <= `+now+` OR l.token = excluded.token`, sub.Topic, sub.Group, token, d.Microseconds())
	return n == 1, err
}

func (o relayOutbox) Renew(ctx context.Context, sub events.Subscription, token string, d time.Duration) (bool, error) {
	n, err := o.s.exec(ctx, `UPDATE gathuni_outbox_leases SET expires_us = `+o.s.dialect.clock()+` + $4
		WHERE topic = $1 AND group_name = $2 AND token = $3`, sub.Topic, sub.Group, token, d.Microseconds())
	return n == 1, err
}

func (o relayOutbox) Release(ctx context.Context, sub events.Subscription, token string) error {
	_, err := o.s.exec(ctx, `DELETE FROM gathuni_outbox_leases WHERE topic = $1 AND group_name = $2 AND token = $3`,
		sub.Topic, sub.Group, token)
	return err
}
