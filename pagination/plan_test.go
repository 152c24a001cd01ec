package pagination_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gathuni/gathuni/pagination"
)

// A list is some rows and an order for them.
type list struct {
	dialect pagination.Dialect
	columns []pagination.Column[row]
	sorted  []row
}

func (l list) compare(x, y row) int {
	for i, c := range l.columns {
		if d := compare(x[i], y[i], c.Desc, c.Nulls == pagination.NullsLast); d != 0 {
			return d
		}
	}
	return 0
}

// sql returns a Fetch over some of the rows, with an order of its own.
func (l list) sql(t require.TestingT, rows []row) pagination.Fetch[row, row] {
	order, err := pagination.NewOrder(l.dialect, l.columns...)
	require.NoError(t, err)
	return table(t, order, rows)
}

func drawList(t *rapid.T) list {
	l := list{dialect: pagination.Dialect(rapid.IntRange(0, 1).Draw(t, "dialect"))}
	for _, name := range []string{"a", "b", "c"} {
		nulls := pagination.Nulls(rapid.IntRange(0, 2).Draw(t, "nulls"))
		l.columns = append(l.columns, column(name, rapid.Bool().Draw(t, "desc"), nulls))
	}
	for _, values := range rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, 3), 3, 3), 1, 30).Draw(t, "rows") {
		var r row
		for i, v := range values {
			if v > 0 || l.columns[i].Nulls == pagination.NotNull {
				r[i] = new(v)
			}
		}
		l.sorted = append(l.sorted, r)
	}
	slices.SortFunc(l.sorted, l.compare)
	l.sorted = slices.CompactFunc(l.sorted, func(x, y row) bool { return l.compare(x, y) == 0 })
	return l
}

// divide deals the rows into two sorted lists.
func (l list) divide(t *rapid.T) (some, others []row) {
	for _, r := range l.sorted {
		if rapid.Bool().Draw(t, "side") {
			some = append(some, r)
		} else {
			others = append(others, r)
		}
	}
	return some, others
}

func drawRequest(t *rapid.T) pagination.Request {
	return pagination.Request{Limit: rapid.IntRange(1, 6).Draw(t, "limit"), FromEnd: rapid.Bool().Draw(t, "fromEnd")}
}

// merge reads from all the sources at once, as a Fetch over shards would.
func (l list) merge(t assert.TestingT, sources ...pagination.Fetch[row, row]) pagination.Fetch[row, row] {
	return func(ctx context.Context, s pagination.Seek[row]) ([]row, error) {
		parts := make([][]row, len(sources))
		var wg sync.WaitGroup
		for i, source := range sources {
			wg.Go(func() {
				var err error
				parts[i], err = source(ctx, s)
				assert.NoError(t, err)
			})
		}
		wg.Wait()
		rows := slices.SortedFunc(slices.Values(slices.Concat(parts...)), l.compare)
		if s.Backward {
			slices.Reverse(rows)
		}
		return rows[:min(len(rows), s.Limit)], nil
	}
}

func TestRangesAgreeWithSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := drawList(t)
		fetch := l.sql(t, l.sorted)
		withoutOr := func(ctx context.Context, s pagination.Seek[row]) ([]row, error) {
			order, err := pagination.NewOrder(l.dialect, l.columns...)
			require.NoError(t, err)
			clause, err := order.SQL(s)
			require.NoError(t, err)
			require.NotContains(t, clause.Where, " OR ")
			return fetch(ctx, s)
		}
		require.Equal(t, l.sorted, walk(t, drawRequest(t), withoutOr))
	})
}

func TestAFetchMayMergeSeveralSources(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := drawList(t)
		some, others := l.divide(t)
		otherDialect := list{dialect: 1 - l.dialect, columns: l.columns}
		for name, second := range map[string]pagination.Fetch[row, row]{
			"a shard":          l.sql(t, others),
			"another database": otherDialect.sql(t, others),
			"memory":           pagination.Slice(others, l.compare),
		} {
			request := pagination.Request{Limit: 1 + len(some)%5, FromEnd: len(others)%2 == 1}
			require.Equal(t, l.sorted, walk(t, request, l.merge(t, l.sql(t, some), second)), name)
		}
	})
}

// A Fetch that hides rows reads on until it has enough, by moving the seek or making another.
func TestAFetchMayFilterAndRefill(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := drawList(t)
		visible, _ := l.divide(t)
		way := rapid.IntRange(0, 2).Draw(t, "way")
		all := l.sql(t, l.sorted)
		fetch := func(ctx context.Context, s pagination.Seek[row]) ([]row, error) {
			var kept []row
			for len(kept) < s.Limit {
				rows, err := all(ctx, s)
				require.NoError(t, err)
				for _, r := range rows {
					if slices.Contains(visible, r) {
						kept = append(kept, r)
					}
				}
				if len(rows) < s.Limit {
					break
				}
				last := rows[len(rows)-1]
				switch {
				case way == 0:
					s = pagination.Seek[row]{Key: &last, Backward: s.Backward, Limit: s.Limit}
				case way == 1 && s.Key != nil:
					*s.Key = last
				default:
					s.Key = &last
				}
			}
			return kept, nil
		}
		require.Equal(t, visible, walk(t, drawRequest(t), fetch))
	})
}

func TestOneDirectionTakesOneQueryOnPostgres(t *testing.T) {
	l := list{columns: []pagination.Column[row]{column("a", true, pagination.NotNull), column("b", true, pagination.NotNull)}}
	rows := []row{{new(2), new(2)}, {new(2), new(1)}, {new(1), new(3)}}
	queries := 0
	got := walk(t, pagination.Request{Limit: 1}, func(ctx context.Context, s pagination.Seek[row]) ([]row, error) {
		queries++
		return l.sql(t, rows)(ctx, s)
	})
	require.Equal(t, rows, got)
	require.Equal(t, len(rows), queries)
}

func TestACacheThatHidesTheOrderIsReported(t *testing.T) {
	l := list{columns: []pagination.Column[row]{column("a", true, pagination.NotNull), column("b", false, pagination.NotNull)}}
	fetch := l.sql(t, []row{{new(3), new(1)}, {new(2), new(1)}})
	p := pager[row](t)
	next := page(t, p, pagination.Request{Limit: 1}, fetch).Next

	cache := map[string][]row{}
	_, err := p.Page(t.Context(), pagination.Request{Cursor: next}, func(ctx context.Context, s pagination.Seek[row]) ([]row, error) {
		name := fmt.Sprint(*s.Key[0], *s.Key[1], s.Backward, s.Limit)
		if _, cached := cache[name]; !cached {
			cache[name], _ = fetch(ctx, s)
		}
		return cache[name], nil
	})
	require.ErrorContains(t, err, "only by the clause")
}
