package pagination

import (
	"database/sql/driver"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// MaxColumns limits the columns of an [Order].
const MaxColumns = 32

// A Dialect is a style of SQL.
type Dialect uint8

// The dialects.
const (
	// Dollar writes $1, $2 and so on, for Postgres. SQLite takes it too, but some of
	// its drivers number placeholders as they first appear, so keep them in order.
	Dollar Dialect = iota
	// Question writes ?, for SQLite and MySQL.
	Question
)

// Nulls says where a column's NULLs sort, whatever its direction.
type Nulls uint8

// The places for NULLs.
const (
	// NotNull is for a column that holds none. SQL comparisons never match NULL,
	// so a row that has one all the same would be skipped.
	NotNull Nulls = iota
	NullsFirst
	NullsLast
)

// A Column is one term of a sort order over keys of type K.
type Column[K any] struct {
	// Name is an identifier such as id or posts.created_at. A reserved word
	// needs its database's quotes, as in "user".
	Name  string
	Desc  bool
	Nulls Nulls
	// Value returns the column's part of a key, as a query argument. NULL is a
	// nil pointer or an invalid [database/sql.Null]. On SQLite a time must be a
	// [TimeText]: with a time.Time, the first page fails and says so.
	Value func(K) any
}

// An Order writes the SQL for a [Seek]. It is safe for concurrent use.
type Order[K any] struct {
	dialect Dialect
	columns []Column[K]
	// everyRow is the condition of a seek that has no key.
	everyRow string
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

const (
	word       = `[\pL_][\pL\pM\pN_]{0,127}`
	identifier = `(` + word + `|"` + word + `"|` + "`" + word + "`)"
)

var columnName = regexp.MustCompile(`^` + identifier + `(\.` + identifier + `){0,2}$`)

// NewOrder returns the order that sorts by each column in turn. Together the
// columns must be unique. A column whose value is NULL for the zero K must say
// where NULLs sort, since databases disagree.
func NewOrder[K any](dialect Dialect, columns ...Column[K]) (*Order[K], error) {
	if dialect > Question {
		return nil, fmt.Errorf("%w: unknown dialect %d", ErrInvalid, dialect)
	}
	if len(columns) == 0 || len(columns) > MaxColumns {
		return nil, fmt.Errorf("%w: an order needs 1 to %d columns, not %d", ErrInvalid, MaxColumns, len(columns))
	}
	o := &Order[K]{dialect: dialect, columns: slices.Clone(columns), everyRow: always}
	for _, c := range columns {
		switch {
		case !columnName.MatchString(c.Name):
			return nil, fmt.Errorf("%w: %.80q is not a column name", ErrInvalid, c.Name)
		case c.Value == nil:
			return nil, fmt.Errorf("%w: column %s has no Value function", ErrInvalid, c.Name)
		case c.Nulls > NullsLast:
			return nil, fmt.Errorf("%w: column %s has an unknown Nulls setting", ErrInvalid, c.Name)
		case c.Nulls == NotNull && c.nullWhenZero():
			return nil, c.undeclaredNull()
		case c.holdsTime():
			o.everyRow = exceptOnSQLite(c.Name)
		}
	}
	return o, nil
}

// SQL returns the clause for s. Args are the arguments that the query uses before
// the condition; the condition's placeholders are numbered after them.
func (o *Order[K]) SQL(s Seek[K], args ...any) (Clause, error) {
	if s.Limit < 1 {
		return Clause{}, fmt.Errorf("%w: a seek's limit of %d is not positive", ErrInvalid, s.Limit)
	}
	terms := make([]term, len(o.columns))
	sorts := make([]string, len(o.columns))
	for i, c := range o.columns {
		t, err := o.term(c, s)
		if err != nil {
			return Clause{}, err
		}
		terms[i] = t
		sorts[i] = t.orderBy(o.dialect)
	}
	w := condition{dialect: o.dialect, args: slices.Clone(args)}
	where := o.everyRow
	if s.Key != nil {
		where = w.after(terms, s.Inclusive)
	}
	// A time that NewOrder could not find shows in the first real key.
	if i := slices.IndexFunc(terms, term.isTime); i >= 0 && o.everyRow == always {
		where = exceptOnSQLite(terms[i].name) + " AND " + where
	}
	return Clause{Where: where, OrderBy: strings.Join(sorts, ", "), Args: w.args, Limit: s.Limit}, nil
}

// term returns column c as the seek s reads it.
func (o *Order[K]) term(c Column[K], s Seek[K]) (term, error) {
	t := term{name: c.Name, desc: c.Desc, nullable: c.Nulls != NotNull, nullsLast: c.Nulls == NullsLast}
	if s.Backward {
		t.desc = !c.Desc
		t.nullsLast = c.Nulls == NullsFirst
	}
	if s.Key == nil {
		return t, nil
	}
	t.value = c.Value(*s.Key)
	t.null = isNull(t.value)
	if t.null && !t.nullable {
		return t, c.undeclaredNull()
	}
	return t, nil
}

// nullWhenZero finds a nullable column before any row is skipped.
func (c Column[K]) nullWhenZero() bool {
	var zero K
	return c.probe(zero, isNull)
}

// probe reports whether the column's value in a made-up key passes test. Value may
// panic on such a key, as by following a nil pointer, which counts as false.
func (c Column[K]) probe(key K, test func(any) bool) (passed bool) {
	defer func() { _ = recover() }()
	return test(c.Value(key))
}

func (c Column[K]) undeclaredNull() error {
	return fmt.Errorf("%w: column %s can be NULL, so it needs NullsFirst or NullsLast", ErrInvalid, c.Name)
}

func isNull(v any) bool {
	v, err := driver.DefaultParameterConverter.ConvertValue(v)
	return err == nil && v == nil
}
