package app

import (
	"context"
	"errors"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/events"
)

func (a *App) openOutbox(ctx context.Context) (err error) {
	if a.Outbox, err = a.SQL.Outbox(ctx); err != nil {
		return err
	}
	if err := a.retireOtherLog(ctx); err != nil {
		return err
	}
	a.relay, err = sqlstore.NewRelay(a.Outbox, a.Log, nil)
	return err
}

// retireOtherLog lets a database move to Kafka or back. The outbox would otherwise
// keep every event for the groups of the log that is no longer in use.
func (a *App) retireOtherLog(ctx context.Context) error {
	if a.kafka == "" {
		return a.Outbox.RetireGroup(ctx, sqlstore.PublisherGroup, sqlstore.PublisherGroup)
	}
	// First, so that Kafka gets the events which the old groups had not finished.
	if err := a.Outbox.AddGroup(ctx, sqlstore.PublisherGroup, sqlstore.PublisherGroup); err != nil {
		return err
	}
	groups, err := a.Outbox.Groups(ctx)
	for _, group := range groups {
		if err == nil && group.Group != sqlstore.PublisherGroup {
			err = a.Outbox.RetireGroup(ctx, group.Topic, group.Group)
		}
	}
	return err
}

// runRelay does not count it a failure if events are left. The relay has logged
// them, and they wait in the outbox for the next start.
func (a *App) runRelay(ctx context.Context) error {
	err := a.relay.Run(ctx)
	if ctx.Err() != nil && errors.Is(err, events.ErrNotDrained) {
		return nil
	}
	return err
}
