package pagination

import (
	"fmt"
	"slices"
	"strings"
)

// MaxColumns limits the columns of an [Order].
const MaxColumns = 32

// A Dialect is a style of SQL.
type Dialect uint8

// The dialects.
const (
	// Dollar writes $1, $2 and so on, in the forms that Postgres seeks by. SQLite
	// gives the right rows for it too, but may read all that tie in the first
	// column, and some of its drivers number placeholders as they first appear.
	Dollar Dialect = iota
	// Question writes ?, in the forms that SQLite seeks by. MySQL takes it too.
	Question
)

// An Order writes the SQL for a [Seek]. It is safe for concurrent use.
type Order[K any] struct {
	dialect Dialect
	columns []Column[K]
	// names holds each column as it is written in SQL.
	names []string
	// timeColumn is the index of a column that holds a time.Time, or -1.
	timeColumn int
}

// A Clause holds the parts of a query that a seek decides.
type Clause struct {
	// Where is a condition that is safe to join to others with AND.
	Where string
	// OrderBy is the list that follows ORDER BY.
	OrderBy string
	// Args holds the query's earlier arguments, then Where's.
	Args []any
	// Limit is the number that follows LIMIT.
	Limit int
}

// String returns "Where ORDER BY OrderBy LIMIT Limit", to end a query with.
func (c Clause) String() string {
	return fmt.Sprintf("%s ORDER BY %s LIMIT %d", c.Where, c.OrderBy, c.Limit)
}

// NewOrder returns the order that sorts by each column in turn. Together the
// columns must be unique.
//
// A page seeks if the table has an index on the columns that the query filters by
// equality, followed by the order's columns in their directions. On Postgres the
// index also repeats their NULLS FIRST or NULLS LAST.
func NewOrder[K any](dialect Dialect, columns ...Column[K]) (*Order[K], error) {
	if dialect > Question {
		return nil, fmt.Errorf("%w: unknown dialect %d", ErrInvalid, dialect)
	}
	if len(columns) == 0 || len(columns) > MaxColumns {
		return nil, fmt.Errorf("%w: an order needs 1 to %d columns, not %d", ErrInvalid, MaxColumns, len(columns))
	}
	o := &Order[K]{dialect: dialect, timeColumn: -1}
	for i, c := range columns {
		if err := c.validate(); err != nil {
			return nil, err
		}
		nulls, err := c.placeOfNulls()
		if err != nil {
			return nil, err
		}
		c.Nulls = nulls
		if c.holdsTime() {
			o.timeColumn = i
		}
		o.columns = append(o.columns, c)
		o.names = append(o.names, c.sql())
	}
	return o, nil
}

// SQL returns the clause for s. Args are the arguments that the query uses before
// the condition; the condition's placeholders are numbered after them.
//
// The rows after a key are often several ranges of an index, and no one condition
// seeks to them all. For a seek that came from a [Pager], the clause selects one
// range, and the pager calls its [Fetch] again for the next until the page is full.
// For a Seek that you built yourself, the clause selects all the rows after the
// key, and the database may have to scan for them.
func (o *Order[K]) SQL(s Seek[K], args ...any) (Clause, error) {
	if s.Limit < 1 {
		return Clause{}, fmt.Errorf("%w: a seek's limit of %d is not positive", ErrInvalid, s.Limit)
	}
	terms, err := o.terms(s.Key, s.Backward)
	if err != nil {
		return Clause{}, err
	}
	from := start{dialect: o.dialect, terms: terms, hasKey: s.Key != nil, inclusive: s.Inclusive}
	w := sqlWriter{dialect: o.dialect, names: o.names, args: slices.Clone(args)}

	var conditions []string
	if i := o.unguardedTime(from); i >= 0 {
		conditions = append(conditions, exceptOnSQLite(o.names[i]))
	}
	var orderBy string
	if r, ok := s.plan.currentRange(o, s.Backward, from); ok {
		conditions = append(conditions, w.inRange(r)...)
		orderBy = w.rangeOrder(r)
	} else {
		if from.hasKey {
			conditions = append(conditions, w.after(terms, 0, s.Inclusive))
		}
		orderBy = w.wholeOrder(terms)
	}
	if len(conditions) == 0 {
		conditions = []string{always}
	}
	return Clause{Where: strings.Join(conditions, " AND "), OrderBy: orderBy, Args: w.args, Limit: s.Limit}, nil
}

// unguardedTime returns the index of a time column that SQLite has not yet had the
// chance to refuse, or -1.
func (o *Order[K]) unguardedTime(from start) int {
	switch {
	case !from.hasKey:
		return o.timeColumn
	case o.timeColumn >= 0:
		return -1 // the first page was guarded
	default: // a time that NewOrder could not find shows in the first real key
		return slices.IndexFunc(from.terms, term.isTime)
	}
}

// terms returns the columns as a seek from key reads them. Key may be nil.
func (o *Order[K]) terms(key *K, backward bool) ([]term, error) {
	terms := make([]term, len(o.columns))
	for i, c := range o.columns {
		t := term{expression: c.Expr != "", desc: c.Desc, nullable: c.Nulls != NotNull, nullsLast: c.Nulls == NullsLast}
		if backward {
			t.desc = !c.Desc
			t.nullsLast = c.Nulls == NullsFirst
		}
		if key != nil {
			value, err := c.argument(*key)
			if err != nil {
				return nil, err
			}
			t.value = value
		}
		terms[i] = t
	}
	return terms, nil
}
