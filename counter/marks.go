package counter

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"
)

// A MarkStore holds who has marked what, and the counts.
//
// The mark and its count change in one transaction, so no fault can separate them. To
// avoid a hot row, a database writes that change as a new row of a delta table, or
// to one of several rows, and folds those into the key's total later.
//
// The store checks its arguments with [ValidateMarks] and [ValidateKeys]. Keys may
// repeat, and results belong to the caller. Every method is safe to call twice.
type MarkStore interface {
	// Set atomically sets or clears the user's mark on key and, only if that changed
	// it, moves the key's count by one. It reports whether it changed.
	Set(ctx context.Context, key string, user int64, marked bool) (changed bool, err error)
	// Marked reports, for each key in order, whether the user has marked it.
	Marked(ctx context.Context, user int64, keys []string) ([]bool, error)
	// Counts returns the count of each key in order. It reads the totals and the
	// changes not yet folded from one snapshot.
	Counts(ctx context.Context, keys []string) ([]int64, error)
	// Fold atomically moves a bounded number of changes into the totals, and reports
	// whether it stopped at that bound. It alters no result of Counts, and may run
	// in several processes at once.
	Fold(ctx context.Context) (more bool, err error)
}

// A Mark is the arguments of one [MarkStore.Set], for a store that takes many at once.
type Mark struct {
	Key    string
	User   int64
	Marked bool
}

// MarksOptions configures a [Marks].
type MarksOptions struct {
	// Interval is the time between folds. The default is [DefaultInterval].
	Interval time.Duration
	// Logger receives the errors that Run survives. Nil logs nothing.
	Logger *slog.Logger
}

// Marks counts the users who have marked each key, as with likes. Any call may be
// repeated after an error.
type Marks struct {
	store MarkStore
	job   *job
}

// NewMarks returns the marks kept in store.
func NewMarks(store MarkStore, opts *MarksOptions) (*Marks, error) {
	if store == nil {
		return nil, fmt.Errorf("%w: the store is nil", ErrInvalid)
	}
	o := cmp.Or(opts, &MarksOptions{})
	m := &Marks{store: store}
	var err error
	m.job, err = newJob("fold marks", m.fold, cmp.Or(o.Interval, DefaultInterval), o.Logger)
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Mark sets the user's mark on key, and reports whether it is new.
func (m *Marks) Mark(ctx context.Context, key string, user int64) (bool, error) {
	return m.set(ctx, key, user, true)
}

// Unmark clears the user's mark on key, and reports whether there was one.
func (m *Marks) Unmark(ctx context.Context, key string, user int64) (bool, error) {
	return m.set(ctx, key, user, false)
}

func (m *Marks) set(ctx context.Context, key string, user int64, marked bool) (bool, error) {
	if err := ValidateMarks(user, key); err != nil {
		return false, err
	}
	changed, err := m.store.Set(ctx, key, user, marked)
	if err != nil {
		return false, fmt.Errorf("counter: set mark: %w", err)
	}
	return changed, nil
}

// Marked reports, for each key in order, whether the user has marked it.
func (m *Marks) Marked(ctx context.Context, user int64, keys []string) ([]bool, error) {
	if err := ValidateMarks(user, keys...); err != nil || len(keys) == 0 {
		return nil, err
	}
	marked, err := m.store.Marked(ctx, user, keys)
	if err != nil {
		return nil, fmt.Errorf("counter: read marks: %w", err)
	}
	return marked, nil
}

// Count returns the number of users who have marked key.
func (m *Marks) Count(ctx context.Context, key string) (int64, error) {
	return singleCount(m.Counts(ctx, []string{key}))
}

// Counts returns the count of each key, in order.
func (m *Marks) Counts(ctx context.Context, keys []string) ([]int64, error) {
	if err := ValidateKeys(keys...); err != nil || len(keys) == 0 {
		return nil, err
	}
	counts, err := m.store.Counts(ctx, keys)
	if err != nil {
		return nil, fmt.Errorf("counter: count marks: %w", err)
	}
	return counts, nil
}

// Flush folds the recent changes into the totals. Counts are exact without it; it
// keeps them cheap to read.
func (m *Marks) Flush(ctx context.Context) error { return m.job.runOnce(ctx) }

// Run folds at each interval until ctx ends, and then returns nil. There is nothing
// to drain, since every change is in the store already.
func (m *Marks) Run(ctx context.Context) error {
	m.job.repeat(ctx)
	return nil
}

// Stats returns a snapshot of the folding.
func (m *Marks) Stats() Stats { return m.job.stats() }

func (m *Marks) fold(ctx context.Context) error {
	for {
		if more, err := m.store.Fold(ctx); err != nil || !more {
			return err
		}
	}
}
