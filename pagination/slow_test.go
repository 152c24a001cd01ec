package pagination_test

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/pagination"
)

// A row has the columns a, b and c. Nil is NULL.
type row [3]*int

func (r row) column(name string) *int { return r[name[0]-'a'] }

// table is a tiny database: it runs the text of each clause over rows, by
// rewriting it as a Go expression.
func table(t require.TestingT, order *pagination.Order[row], rows []row) pagination.Fetch[row, row] {
	return func(_ context.Context, s pagination.Seek[row]) ([]row, error) {
		clause, err := order.SQL(s)
		require.NoError(t, err)
		where, err := parser.ParseExpr(asGo(clause))
		require.NoError(t, err)
		found := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !holds(where, r) })
		slices.SortFunc(found, func(x, y row) int { return orderBy(clause.OrderBy, x, y) })
		return found[:min(clause.Limit, len(found))], nil
	}
}

var (
	placeholder = regexp.MustCompile(`\?|\$\d+`)
	tuple       = regexp.MustCompile(`\(\w+(, \w+)+\)`)
	keywords    = strings.NewReplacer(" AND ", " && ", " OR ", " || ", " IS NULL", " == nil", " IS NOT NULL", " != nil", "1=", "1==", " = ", " == ")
)

func asGo(c pagination.Clause) string {
	n := 0
	where := placeholder.ReplaceAllStringFunc(c.Where, func(p string) string {
		if n++; p != "?" {
			n, _ = strconv.Atoi(p[1:])
		}
		return fmt.Sprint(*c.Args[n-1].(*int))
	})
	return keywords.Replace(tuple.ReplaceAllString(where, "row$0"))
}

func holds(e ast.Expr, r row) bool {
	b := ast.Unparen(e).(*ast.BinaryExpr)
	switch b.Op {
	case token.LAND:
		return holds(b.X, r) && holds(b.Y, r)
	case token.LOR:
		return holds(b.X, r) || holds(b.Y, r)
	}
	x, y := values(b.X, r), values(b.Y, r)
	if b.Op == token.EQL || b.Op == token.NEQ {
		return (compare(x[0], y[0], false, false) == 0) == (b.Op == token.EQL)
	}
	// The first pair that differs decides. A NULL before it makes the result unknown.
	c := 0
	for i := 0; i < len(x) && c == 0; i++ {
		if x[i] == nil {
			return false
		}
		c = cmp.Compare(*x[i], *y[i])
	}
	return map[token.Token]bool{token.LSS: c < 0, token.LEQ: c <= 0, token.GTR: c > 0, token.GEQ: c >= 0}[b.Op]
}

// values returns the values of a row comparison's side, or else one value.
func values(e ast.Expr, r row) (v []*int) {
	switch e := e.(type) {
	case *ast.CallExpr:
		for _, arg := range e.Args {
			v = append(v, values(arg, r)...)
		}
	case *ast.BasicLit:
		n, _ := strconv.Atoi(e.Value)
		v = []*int{&n}
	case *ast.Ident:
		v = []*int{nil}
		if e.Name != "nil" {
			v[0] = r.column(e.Name)
		}
	}
	return v
}

func orderBy(list string, x, y row) int {
	for term := range strings.SplitSeq(list, ", ") {
		name := strings.TrimPrefix(term, "(")
		desc := strings.Contains(term, "DESC")
		var c int
		if strings.Contains(term, "IS NULL") {
			c = compare(nullness(x.column(name)), nullness(y.column(name)), desc, false)
		} else {
			// Unless it is told otherwise, it sorts NULL below every value, as SQLite does.
			nullsLast := strings.HasSuffix(term, "LAST") || strings.HasSuffix(term, "DESC")
			c = compare(x.column(name), y.column(name), desc, nullsLast)
		}
		if c != 0 {
			return c
		}
	}
	return 0
}

func nullness(v *int) *int {
	if v == nil {
		return new(1)
	}
	return new(0)
}

func compare(x, y *int, desc, nullsLast bool) int {
	if x == nil || y == nil {
		return compare(nullness(x), nullness(y), !nullsLast, false)
	}
	if desc {
		x, y = y, x
	}
	return cmp.Compare(*x, *y)
}
