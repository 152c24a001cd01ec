package sqlstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/internal/batch"
	"github.com/gathuni/gathuni/internal/sqlrows"
)

// A markRow names a row of gathuni_marks.
type markRow struct {
	Key  string `json:"key"`
	User int64  `json:"user"`
}

// A setCall is one call of Set, waiting in a batch.
type setCall struct {
	markRow
	changed bool
}

// newBatcher returns what gathers the calls that set, or that clear, a mark.
func (m *Marks) newBatcher(marked bool) *batch.Batcher[*setCall] {
	b := &batch.Batcher[*setCall]{
		Send:        func(ctx context.Context, calls []*setCall) error { return m.runBatch(ctx, calls, marked) },
		MaxSize:     500,
		MaxInFlight: 1,
		Timeout:     m.s.batchTimeout(),
	}
	if m.s.dialect == Postgres {
		b.MaxInFlight = 2
	}
	return b
}

// Set sets or clears a mark, and moves the count only if that changed it. Calls that
// arrive together share their statements and commit.
func (m *Marks) Set(ctx context.Context, key string, user int64, marked bool) (bool, error) {
	if err := counter.ValidateMarks(user, key); err != nil {
		return false, err
	}
	calls := m.marking
	if !marked {
		calls = m.unmarking
	}
	call := &setCall{markRow: markRow{key, user}}
	if err := calls.Do(ctx, "", call); err != nil {
		return false, wrap("set a mark", err)
	}
	return call.changed, nil
}

func (m *Marks) runBatch(ctx context.Context, calls []*setCall, marked bool) (err error) {
	rows := make([]markRow, len(calls))
	for i, call := range calls {
		rows[i] = call.markRow
	}
	changed := map[markRow]bool{}
	if m.s.dialect == Postgres {
		err = m.s.alone(ctx, func(ctx context.Context, db session) error { return m.set(ctx, db, rows, marked, changed) })
	} else {
		err = m.s.write(ctx, func(tx session) error { return m.set(ctx, tx, rows, marked, changed) })
	}
	for _, call := range calls {
		call.changed = changed[call.markRow]
		delete(changed, call.markRow) // of two equal calls, the first made the change
	}
	return err
}

// SetAllTx is Set for up to [counter.MaxBatch] marks in the caller's transaction, and
// reports for each in order whether it changed. No key and user may appear twice. After
// an error, roll tx back.
func (m *Marks) SetAllTx(ctx context.Context, tx Tx, marks []counter.Mark) ([]bool, error) {
	q, err := m.s.in(tx)
	if err != nil {
		return nil, err
	}
	if len(marks) > counter.MaxBatch {
		return nil, fmt.Errorf("%w: %d marks, and the limit is %d", counter.ErrInvalid, len(marks), counter.MaxBatch)
	}
	changed, byMarked := make(map[markRow]bool, len(marks)), map[bool][]markRow{}
	for _, mark := range marks {
		if err := counter.ValidateMarks(mark.User, mark.Key); err != nil {
			return nil, err
		}
		row := markRow{mark.Key, mark.User}
		if _, repeated := changed[row]; repeated {
			return nil, fmt.Errorf("%w: user %d and key %q appear twice", counter.ErrInvalid, mark.User, mark.Key)
		}
		changed[row] = false
		byMarked[mark.Marked] = append(byMarked[mark.Marked], row)
	}
	// Inserts come first: one may wait for a delete, but no delete waits for an insert.
	for _, marked := range []bool{true, false} {
		if err := m.set(ctx, q, byMarked[marked], marked, changed); err != nil {
			return nil, wrap("set marks", err)
		}
	}
	results := make([]bool, len(marks))
	for i, mark := range marks {
		results[i] = changed[markRow{mark.Key, mark.User}]
	}
	return results, nil
}

// set sets or clears marks, moves their counts, and notes in changed those that changed.
func (m *Marks) set(ctx context.Context, q session, rows []markRow, marked bool, changed map[markRow]bool) error {
	switch {
	case len(rows) == 0:
		return nil
	case m.s.dialect == Postgres:
		return m.setPostgres(ctx, q, rows, marked, changed)
	}
	change, amount := `INSERT INTO gathuni_marks (name, key, user_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, int64(1)
	if !marked {
		change, amount = `DELETE FROM gathuni_marks WHERE name = $1 AND key = $2 AND user_id = $3`, -1
	}
	amounts := map[string]int64{}
	for _, row := range rows {
		n, err := q.exec(ctx, change, m.name, row.Key, row.User)
		if err != nil {
			return err
		}
		if n > 0 {
			changed[row] = true
			amounts[row.Key] += amount
		}
	}
	return m.addTotals(ctx, q, "gathuni_mark_totals", amounts)
}

// setPostgres is set in one statement.
func (m *Marks) setPostgres(ctx context.Context, q session, rows []markRow, marked bool, changed map[markRow]bool) error {
	// Inserts, deletes and ClearTx all take rows in this order, and so cannot deadlock.
	slices.SortFunc(rows, func(a, b markRow) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.User, b.User)) })
	list := ` FROM (SELECT value->>'key' AS k, (value->>'user')::bigint AS u FROM ` + Postgres.jsonRows("$2") + `) AS l`
	change, amount := `INSERT INTO gathuni_marks (name, key, user_id) SELECT $1::text, k, u`+list+` ON CONFLICT DO NOTHING`, `count(*)`
	if !marked {
		addresses := `SELECT (SELECT ctid FROM gathuni_marks WHERE name = $1 AND key = k AND user_id = u FOR UPDATE)` + list
		change, amount = `DELETE FROM gathuni_marks WHERE ctid`+Postgres.inQuery(addresses), `-count(*)`
	}
	done, err := queryAll(ctx, q, func(r sqlrows.Row) (row markRow, err error) {
		err = r.Scan(&row.Key, &row.User)
		return row, err
	}, `WITH changed AS (`+change+` RETURNING key, user_id),
		deltas AS (INSERT INTO gathuni_mark_deltas (name, key, amount) SELECT $1, key, `+amount+` FROM changed GROUP BY key)
		SELECT key, user_id FROM changed`, m.name, jsonList(rows))
	if err == nil && len(done) == 0 {
		return q.confirmResend(ctx)
	}
	for _, row := range done {
		changed[row] = true
	}
	return err
}

// ClearTx removes up to n marks of key in the caller's transaction, and returns whose they
// were. n is from 1 to [counter.MaxBatch]. Once it returns fewer, the key has no row left.
// After an error, roll tx back.
func (m *Marks) ClearTx(ctx context.Context, tx Tx, key string, n int) ([]int64, error) {
	q, err := m.s.in(tx)
	if err != nil {
		return nil, err
	}
	if err := counter.ValidateKeys(key); err != nil {
		return nil, err
	}
	if n < 1 || n > counter.MaxBatch {
		return nil, fmt.Errorf("%w: %d marks is not from 1 to %d", counter.ErrInvalid, n, counter.MaxBatch)
	}
	const ofKey = ` WHERE name = $1 AND key = $2`
	// Locking comes before the limit, so a mark that another transaction removes
	// meanwhile takes no place in the batch.
	d := m.s.dialect
	first := `SELECT user_id FROM gathuni_marks` + ofKey + ` ORDER BY user_id` + d.firstRows("$3") + d.forUpdate()
	users, err := queryAll(ctx, q, sqlrows.ScanOne[int64],
		`DELETE FROM gathuni_marks`+ofKey+` AND user_id <= (SELECT max(user_id) FROM (`+first+`) AS f) RETURNING user_id`,
		m.name, key, n)
	if err != nil {
		return nil, wrap("clear marks", err)
	}
	deltas, err := queryAll(ctx, q, sqlrows.ScanOne[int64], `DELETE FROM gathuni_mark_deltas`+ofKey+` RETURNING amount`, m.name, key)
	if err != nil {
		return nil, wrap("take deltas", err)
	}
	amount := -int64(len(users))
	for _, delta := range deltas {
		amount += delta
	}
	if err := m.addTotals(ctx, q, "gathuni_mark_totals", map[string]int64{key: amount}); err != nil {
		return nil, err
	}
	if _, err := q.exec(ctx, `DELETE FROM gathuni_mark_totals`+ofKey+` AND total = 0`, m.name, key); err != nil {
		return nil, wrap("clear a total", err)
	}
	return users, nil
}
