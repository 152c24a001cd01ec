package sqlstore

import (
	"context"

	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/internal/batch"
)

// foldBatch is how many deltas one Fold moves.
const foldBatch = 2000

// Marks is a [counter.MarkStore]. On Postgres each batch of changes adds a row to a
// table of deltas, so the users of a busy key share no row. SQLite has one writer
// anyway, and adds to the total at once.
type Marks struct {
	named
	marking, unmarking *batch.Batcher[*setCall]
}

// Marks returns the marks of the given name, such as "likes". Share the result, since
// its calls are batched together.
func (s *Store) Marks(ctx context.Context, name string) (*Marks, error) {
	n, err := s.openNamed(ctx, "marks", name)
	if err != nil {
		return nil, err
	}
	m := &Marks{named: n}
	m.marking, m.unmarking = m.newBatcher(true), m.newBatcher(false)
	return m, nil
}

// Marked reports, for each key in order, whether the user has marked it.
func (m *Marks) Marked(ctx context.Context, user int64, keys []string) ([]bool, error) {
	if err := counter.ValidateMarks(user, keys...); err != nil {
		return nil, err
	}
	// Postgres may answer an EXISTS by hashing all of the user's marks, which no
	// index finds. It always looks a scalar subquery up.
	marked, err := perKey[bool](ctx, m.named, keys,
		`(SELECT 1 FROM gathuni_marks WHERE name = $1 AND key = k.value AND user_id = $3) IS NOT NULL`, user)
	return marked, wrap("read marks", err)
}

// Counts returns the count of each key in order, folded or not.
func (m *Marks) Counts(ctx context.Context, keys []string) ([]int64, error) {
	if err := counter.ValidateKeys(keys...); err != nil {
		return nil, err
	}
	counts, err := perKey[int64](ctx, m.named, keys, totalIn("gathuni_mark_totals")+
		` + (SELECT COALESCE(sum(amount), 0) FROM gathuni_mark_deltas WHERE name = $1 AND key = k.value)`)
	return counts, wrap("count marks", err)
}

// Fold moves a batch of deltas into the totals, and reports whether the batch
// was full. Folds that run at once take different deltas.
func (m *Marks) Fold(ctx context.Context) (bool, error) {
	d := m.s.dialect
	some := `SELECT id FROM gathuni_mark_deltas WHERE name = $1 ORDER BY key` + d.firstRows("$2") + d.skipLocked()
	var deltas []keyAmount[string]
	err := m.s.write(ctx, func(tx session) (err error) {
		deltas, err = queryAll(ctx, tx, scanKeyAmount[string],
			`DELETE FROM gathuni_mark_deltas WHERE id`+d.inQuery(some)+` RETURNING key, amount`, m.name, foldBatch)
		if err != nil || len(deltas) == 0 {
			return wrap("take deltas", err)
		}
		sums := map[string]int64{}
		for _, delta := range deltas {
			sums[delta.Key] += delta.Amount
		}
		return m.addTotals(ctx, tx, "gathuni_mark_totals", sums)
	})
	return err == nil && len(deltas) == foldBatch, err
}
