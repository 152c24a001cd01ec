package sqlstore

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/sqlrows"
)

// Limits on one call that writes to the [Outbox].
const (
	// MaxOutboxEvents limits the events in a call.
	MaxOutboxEvents = 10_000
	// MaxOutboxBytes limits their Data, all together.
	MaxOutboxBytes = 32 << 20
	// MaxOutboxKeys limits the different keys in one [Outbox.Add], which locks each.
	MaxOutboxKeys = 1000
)

// An Outbox holds events in the database until a [Relay] has published them, so
// that a change and its event commit together. It is safe for concurrent use.
type Outbox struct {
	s          *Store
	tripEvents atomic.Int64 // how many it has added
}

var _ events.Publisher = (*Outbox)(nil)

// Outbox migrates the part "outbox" and returns it.
func (s *Store) Outbox(ctx context.Context) (*Outbox, error) {
	if err := s.migrate(ctx, "outbox"); err != nil {
		return nil, err
	}
	return &Outbox{s: s}, nil
}

// Add queues events in tx. They are published if, and only if, tx commits.
//
// It locks each topic and key until tx ends, so a key's events are published in
// the order of their commits. As with any lock, take them in one order: add a
// transaction's events in one call, after its other writes.
func (o *Outbox) Add(ctx context.Context, tx Tx, batch ...events.Event) error {
	q, err := o.s.in(tx)
	if err != nil {
		return err
	}
	return add(ctx, o, tx.ExecContext, q.own, batch)
}

// AddWith is [Outbox.Add] for a transaction of any library. It takes the method that
// runs a statement.
func AddWith[R any](
	ctx context.Context, o *Outbox, exec func(context.Context, string, ...any) (R, error), batch ...events.Event,
) error {
	if o == nil || exec == nil {
		return fmt.Errorf("%w: the outbox or the exec function is nil", ErrInvalid)
	}
	return add(ctx, o, exec, false, batch)
}

func add[R any](
	ctx context.Context, o *Outbox, exec func(context.Context, string, ...any) (R, error), own bool, batch []events.Event,
) error {
	d := o.s.dialect
	rows, args, err := d.eventRows(batch)
	if err != nil || len(batch) == 0 {
		return err
	}
	hashes := keyHashes(batch)
	if len(hashes) > MaxOutboxKeys {
		return fmt.Errorf("%w: %d keys in one call, and the limit is %d", ErrInvalid, len(hashes), MaxOutboxKeys)
	}
	if d == Postgres { // a SQLite transaction has the whole database
		if _, err := exec(ctx, o.s.rewrite(lockKeys), d.ints(hashes)); err != nil {
			return wrap("lock the events' keys", err)
		}
	}
	if _, err := exec(ctx, o.s.rewrite(insertEvents+rows), args...); err != nil {
		return wrap("add events", err)
	}
	o.joined(own)
	return nil
}

// lockKeys inserts or locks a row for each hash. An update that is turned down still
// locks its row, and leaves no dead one. Unlike an advisory lock, this takes no place in
// the server's table of locks.
const lockKeys = `INSERT INTO gathuni_outbox_key_locks SELECT unnest($1::text::bigint[])
	ON CONFLICT (hash) DO UPDATE SET hash = excluded.hash WHERE FALSE`

// joined follows an addition in the caller's transaction. The store's own wakes the relays
// when it commits. Any other commit cannot be seen from here, so they look often for a while.
func (o *Outbox) joined(own bool) {
	o.s.added.Add(1)
	if !own {
		o.s.addedOutside.Add(1)
		o.s.wake.Notify()
	}
}

// Publish implements [events.Publisher]. It stores all of the events or none, in
// a transaction of its own, and waits for no key: its order against an Add that
// has yet to commit is open. Inside a transaction use [Outbox.Add].
func (o *Outbox) Publish(ctx context.Context, batch ...events.Event) error {
	if len(batch) == 0 {
		return ctx.Err()
	}
	rows, args, err := o.s.dialect.eventRows(batch)
	if err != nil {
		return err
	}
	defer o.s.wake.Notify()
	_, err = o.s.exec(ctx, insertEvents+rows, args...)
	return wrap("publish", err)
}

// Pending counts the events of each topic that are still in the outbox. It reads every one.
func (o *Outbox) Pending(ctx context.Context) (map[string]int64, error) {
	type topicCount struct {
		topic string
		n     int64
	}
	counts, err := queryAll(ctx, o.s.db, func(rows sqlrows.Row) (c topicCount, err error) {
		err = rows.Scan(&c.topic, &c.n)
		return c, err
	}, `SELECT topic, count(*) FROM gathuni_outbox GROUP BY topic`)
	pending := map[string]int64{}
	for _, c := range counts {
		pending[c.topic] = c.n
	}
	return pending, wrap("count pending events", err)
}

const insertEvents = `INSERT INTO gathuni_outbox (topic, event_key, event_id, event_type, time_us, data) `

// eventRows checks a batch, and returns the rest of insertEvents with its arguments.
func (d Dialect) eventRows(batch []events.Event) (rows string, args []any, err error) {
	if len(batch) == 1 { // the usual case needs no list
		e := batch[0]
		if err := e.Validate(); err != nil {
			return "", nil, fmt.Errorf("%w: %w", ErrInvalid, err)
		}
		return `VALUES ($1, $2, $3, $4, $5, $6)`, []any{e.Topic, e.Key, e.ID, e.Type, e.Time.UnixMicro(), string(e.Data)}, nil
	}
	list, err := encodeEvents(batch)
	return `SELECT value->>0, value->>1, value->>2, value->>3, CAST(value->>4 AS BIGINT), value->>5 FROM ` +
		d.pick(`json_array_elements($1::text::json) WITH ORDINALITY AS l(value, key)`, `json_each($1)`) +
		` ORDER BY key`, []any{list}, err
}

// encodeEvents checks a batch and returns it as a list. Data travels as
// a string, so the database never parses or rewrites it.
func encodeEvents(batch []events.Event) (string, error) {
	if len(batch) > MaxOutboxEvents {
		return "", fmt.Errorf("%w: %d events in one call, and the limit is %d: %w",
			ErrInvalid, len(batch), MaxOutboxEvents, events.ErrInvalid)
	}
	size := 0
	for _, e := range batch {
		size += len(e.Data)
		if size > MaxOutboxBytes {
			return "", fmt.Errorf("%w: over %d bytes of data in one call: %w", ErrInvalid, MaxOutboxBytes, events.ErrInvalid)
		}
	}
	// Row by row and without HTML escapes, which take six bytes for one: a full
	// batch of markup would grow sixfold.
	var list strings.Builder
	list.Grow(size + 128*len(batch))
	rows := json.NewEncoder(&list)
	rows.SetEscapeHTML(false)
	list.WriteByte('[')
	for i, e := range batch {
		if err := e.Validate(); err != nil {
			return "", fmt.Errorf("%w: %w", ErrInvalid, err)
		}
		if i > 0 {
			list.WriteByte(',')
		}
		micros := strconv.FormatInt(e.Time.UnixMicro(), 10)
		if err := rows.Encode([6]string{e.Topic, e.Key, e.ID, e.Type, micros, string(e.Data)}); err != nil {
			return "", err
		}
	}
	list.WriteByte(']')
	return list.String(), nil
}

// keyHashes returns a hash of each topic and key. They are sorted, so that two calls
// that lock them cannot deadlock.
func keyHashes(batch []events.Event) []int64 {
	hashes := make([]int64, len(batch))
	for i, e := range batch {
		hashes[i] = int64(xxhash.Sum64String(e.Topic + " " + e.Key))
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}
