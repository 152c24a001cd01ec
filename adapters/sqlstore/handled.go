package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/sqltext"
)

const handledPruneBatch = 5000

// Handled records which events each consumer group has acted on. The record
// commits with the consumer's own writes, so an event that is delivered twice
// takes effect once. It is safe for concurrent use.
type Handled struct{ s *Store }

// Handled migrates the part "handled" and returns it.
func (s *Store) Handled(ctx context.Context) (*Handled, error) {
	if err := s.migrate(ctx, "handled"); err != nil {
		return nil, err
	}
	return &Handled{s}, nil
}

// Record notes in tx that group has handled e's topic and ID, and reports whether
// that is new. If another transaction is recording the same, it waits to see
// whether that one commits.
func (h *Handled) Record(ctx context.Context, tx *sql.Tx, group string, e events.Event) (bool, error) {
	if tx == nil {
		return false, fmt.Errorf("%w: the transaction is nil", ErrInvalid)
	}
	// A dead letter's topic can be longer than the longest plain one.
	const limit = 2 * events.MaxNameBytes
	for _, name := range []string{group, e.Topic, e.ID} {
		if name == "" || !sqltext.Valid(name, limit) {
			return false, fmt.Errorf("%w: a group, topic or event id must be 1 to %d bytes of text, not %.40q", ErrInvalid, limit, name)
		}
	}
	n, err := h.s.in(tx).exec(ctx, `INSERT INTO gathuni_handled (consumer, topic, event_id, handled_us)
		VALUES ($1, $2, $3, `+h.s.dialect.clock()+`) ON CONFLICT DO NOTHING`, group, e.Topic, e.ID)
	return n == 1, wrap("record a handled event", err)
}

// Handler returns a handler that runs fn in a transaction with the event's
// record, and skips events that group has already recorded. If fn fails, neither
// its writes nor the record are kept. See [Store.Tx] for what fn may do.
func (h *Handled) Handler(group string, fn func(ctx context.Context, tx *sql.Tx, e events.Event) error) events.Handler {
	if fn == nil {
		return nil // which Subscribe refuses
	}
	return func(ctx context.Context, e events.Event) error {
		return h.s.Tx(ctx, func(tx *sql.Tx) error {
			if first, err := h.Record(ctx, tx, group, e); err != nil || !first {
				return err
			}
			return fn(ctx, tx, e)
		})
	}
}

// Prune deletes the records older than age, in short transactions, and returns
// how many. A pruned event counts as new, so keep records for longer than the
// log can redeliver.
func (h *Handled) Prune(ctx context.Context, age time.Duration) (int64, error) {
	if age <= 0 {
		return 0, fmt.Errorf("%w: the age %v is not positive", ErrInvalid, age)
	}
	now, err := h.s.dialect.now(ctx, h.s.db)
	var total int64
	for n := int64(handledPruneBatch); err == nil && n == handledPruneBatch; total += n {
		n, err = h.s.exec(ctx, `DELETE FROM gathuni_handled WHERE (consumer, topic, event_id) IN (
			SELECT consumer, topic, event_id FROM gathuni_handled WHERE handled_us < $1
			ORDER BY handled_us LIMIT $2`+h.s.dialect.skipLocked()+`)`, now.Add(-age).UnixMicro(), handledPruneBatch)
	}
	return total, wrap("prune handled events", err)
}
