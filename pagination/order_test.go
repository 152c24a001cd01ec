package pagination_test

import (
	"database/sql"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gathuni/gathuni/pagination"
)

func column(name string, desc bool, nulls pagination.Nulls) pagination.Column[row] {
	return pagination.Column[row]{Name: name, Desc: desc, Nulls: nulls, Value: func(r row) any {
		if nulls == pagination.NotNull {
			return new(*r.column(name))
		}
		return r.column(name)
	}}
}

func TestTwoBeforeWithScoreDownAndIDUp(t *testing.T) {
	rows := []row{{new(9), new(0xa)}, {new(9), new(0xb)}, {new(7), new(0xc)}, {new(7), new(0xd)}}
	for _, dialect := range []pagination.Dialect{pagination.Dollar, pagination.Question} {
		order, err := pagination.NewOrder(dialect, column("a", true, pagination.NotNull), column("b", false, pagination.NotNull))
		require.NoError(t, err)
		p, fetch := pager[row](t), table(t, order, rows)
		last := page(t, p, pagination.Request{Limit: 1, FromEnd: true}, fetch)
		require.Equal(t, rows[3:], last.Items)
		require.Equal(t, rows[1:3], page(t, p, pagination.Request{Limit: 2, Cursor: last.Prev}, fetch).Items)
	}
}

func TestSQLAgreesWithSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var columns []pagination.Column[row]
		rows := []row{{}}
		for i, name := range []string{"a", "b", "c"}[:rapid.IntRange(1, 3).Draw(t, "columns")] {
			c := column(name, rapid.Bool().Draw(t, "desc"), pagination.Nulls(rapid.IntRange(0, 2).Draw(t, "nulls")))
			columns = append(columns, c)
			choices := []*int{new(2), new(3)}
			if c.Nulls != pagination.NotNull {
				choices = append(choices, nil)
			}
			var wider []row
			for _, r := range rows {
				for _, v := range choices {
					r[i] = v
					wider = append(wider, r)
				}
			}
			rows = wider
		}
		inOrder := func(x, y row) int {
			for i, c := range columns {
				if d := compare(x[i], y[i], c.Desc, c.Nulls == pagination.NullsLast); d != 0 {
					return d
				}
			}
			return 0
		}
		sorted := slices.SortedFunc(slices.Values(rows), inOrder)
		order, err := pagination.NewOrder(pagination.Dialect(rapid.IntRange(0, 1).Draw(t, "dialect")), columns...)
		require.NoError(t, err)
		fetch := table(t, order, rows)

		r := pagination.Request{Limit: rapid.IntRange(1, 4).Draw(t, "limit"), FromEnd: rapid.Bool().Draw(t, "fromEnd")}
		require.Equal(t, sorted, walk(t, r, fetch))

		key := rapid.SampledFrom(rows).Draw(t, "key")
		s := pagination.Seek[row]{Key: &key, Backward: r.FromEnd, Inclusive: true, Limit: r.Limit}
		want, _ := pagination.Slice(sorted, inOrder)(t.Context(), s)
		got, _ := fetch(t.Context(), s)
		require.Equal(t, want, got)
	})
}

func TestOneDirectionUsesARowComparison(t *testing.T) {
	order, err := pagination.NewOrder(pagination.Dollar, column("a", true, pagination.NotNull), column("b", true, pagination.NotNull))
	require.NoError(t, err)
	clause, err := order.SQL(pagination.Seek[row]{Key: &row{new(5), new(6)}, Limit: 3}, "owner")
	require.NoError(t, err)
	require.Equal(t, "(a, b) < ($2, $3) ORDER BY a DESC, b DESC LIMIT 3", clause.String())
	require.Equal(t, []any{"owner", new(5), new(6)}, clause.Args)
}

func TestColumnNames(t *testing.T) {
	named := func(name string) error {
		return errOf(pagination.NewOrder(pagination.Dollar, pagination.Column[int]{Name: name, Value: func(n int) any { return n }}))
	}
	for _, name := range []string{"id", "p.created_at", `app."user".id`, "`order`", "নাম"} {
		require.NoError(t, named(name))
	}
	for _, name := range []string{"", "1", "a b", "a;", "a--", "a\n", `"a`, `"a""b"`, "a.", "a.b.c.d", "lower(a)", "?", "$1"} {
		require.ErrorIs(t, named(name), pagination.ErrInvalid, name)
	}
	require.ErrorIs(t, errOf(pagination.NewOrder[int](pagination.Dollar)), pagination.ErrInvalid)
	require.ErrorIs(t, errOf(pagination.NewOrder(pagination.Dollar, pagination.Column[int]{Name: "id"})), pagination.ErrInvalid)
}

func TestEveryFormOfTimeIsRefusedForSQLite(t *testing.T) {
	type key struct {
		Plain   time.Time
		Pointer *time.Time
		Null    sql.NullTime
		Generic sql.Null[time.Time]
		Parent  *key
	}
	for name, value := range map[string]func(key) any{
		"plain":   func(k key) any { return k.Plain },
		"pointer": func(k key) any { return k.Pointer },
		"null":    func(k key) any { return k.Null },
		"generic": func(k key) any { return k.Generic },
		"nested":  func(k key) any { return k.Parent.Pointer.UTC() },
	} {
		column := pagination.Column[key]{Name: name, Nulls: pagination.NullsLast, Value: value}
		require.Contains(t, where(t, column, nil), "CAST("+name+" AS TEXT)")
	}
	micros := pagination.Column[key]{Name: "us", Value: func(k key) any { return k.Plain.UnixMicro() }}
	require.Equal(t, "1=1", where(t, micros, nil))

	// A time that no sample key reveals is refused once a real key does.
	hidden := pagination.Column[[]time.Time]{Name: "at", Value: func(k []time.Time) any { return k[0] }}
	require.Contains(t, where(t, hidden, &[]time.Time{{}}), "TimeText")
}

func where[K any](t *testing.T, column pagination.Column[K], key *K) string {
	order, err := pagination.NewOrder(pagination.Question, column)
	require.NoError(t, err)
	clause, err := order.SQL(pagination.Seek[K]{Key: key, Limit: 1})
	require.NoError(t, err)
	return clause.Where
}

func TestUndeclaredNullsAreRefused(t *testing.T) {
	_, err := pagination.NewOrder(pagination.Dollar, pagination.Column[sql.NullTime]{Name: "due", Value: func(k sql.NullTime) any { return k }})
	require.ErrorContains(t, err, "due can be NULL")

	order, err := pagination.NewOrder(pagination.Dollar, pagination.Column[int64]{Name: "n", Value: func(n int64) any {
		return sql.NullInt64{Int64: n, Valid: n >= 0}
	}})
	require.NoError(t, err)
	require.ErrorContains(t, errOf(order.SQL(pagination.Seek[int64]{Key: new(int64(-1)), Limit: 1})), "n can be NULL")
}

func TestExpressions(t *testing.T) {
	sortedBy := func(expr string) pagination.Column[int] {
		return pagination.Column[int]{Expr: expr, Value: func(n int) any { return n }}
	}
	for _, expr := range []string{"lower(name)", "a - b", "coalesce(a, ';)--')", `doc ->> '$.a'`, `name COLLATE "C"`, "ARRAY[a, b]"} {
		require.Equal(t, "("+expr+") > ?", where(t, sortedBy(expr), new(1)))
	}
	for _, expr := range []string{" ", "a) OR (b", "f(a", "a, b", "a; b", "a -- b", "a /* b", "'a", "a + ?", "a + $1", strings.Repeat("a", 4097)} {
		require.ErrorIs(t, errOf(pagination.NewOrder(pagination.Dollar, sortedBy(expr))), pagination.ErrInvalid, expr)
	}
	both := sortedBy("lower(name)")
	both.Name = "name"
	require.ErrorIs(t, errOf(pagination.NewOrder(pagination.Dollar, both)), pagination.ErrInvalid)
}
