package sqlstore

import (
	"context"
	"encoding/json"
	"math"

	"github.com/gathuni/gathuni/internal/sqlrows"
)

// The sink, the marks and the buckets each keep a table of (name, key, total),
// and add to many of its rows in one statement. Each such statement takes its
// rows in the order of their keys, so that two of them cannot deadlock.

type keyAmount[K any] struct {
	Key    K
	Amount int64
}

func scanKeyAmount[K any](rows sqlrows.Row) (a keyAmount[K], err error) {
	err = rows.Scan(&a.Key, &a.Amount)
	return a, err
}

// amountList is the argument for amountRows.
func amountList[K string | int64](amounts map[K]int64) string {
	if len(amounts) == 0 {
		return "{}"
	}
	text, _ := json.Marshal(amounts) // integers and text always marshal
	return string(text)
}

// amountRows is a table named a with the columns key, which is text, and amount.
func (d Dialect) amountRows(param string) string {
	return `(SELECT key, CAST(value AS BIGINT) AS amount FROM ` + d.members(param) + `) AS a`
}

// members is a table with the columns key and value, and a row for each member of a JSON
// object. Unlike an array of objects, it is parsed only once.
func (d Dialect) members(object string) string {
	return d.pick("json_each_text("+object+"::text::json)", "json_each("+object+")")
}

// addTotal ends an upsert into a table named t. The sum stops at either end of
// int64, where Postgres would fail and SQLite turn to floating point.
func (d Dialect) addTotal() string {
	roomAbove := `9223372036854775807 - ` + d.greatest() + `(t.total, 0)`
	roomBelow := `(-9223372036854775807 - 1) - ` + d.least() + `(t.total, 0)`
	change := d.least() + `(` + d.greatest() + `(excluded.total, ` + roomBelow + `), ` + roomAbove + `)`
	return ` DO UPDATE SET total = t.total + ` + change
}

// cappedSum adds two counts, neither of them negative, in the same way.
func cappedSum(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

// addTotals adds to the instance's rows of a table of totals.
func (n named) addTotals(ctx context.Context, tx session, table string, amounts map[string]int64) error {
	d := n.s.dialect
	_, err := tx.exec(ctx, `
		INSERT INTO `+table+` AS t (name, key, total)
		SELECT CAST($1 AS TEXT), key, amount FROM `+d.amountRows("$2")+` WHERE amount <> 0 ORDER BY key
		ON CONFLICT (name, key)`+d.addTotal(), n.name, amountList(amounts))
	return wrap("add to totals", err)
}

// totalIn is an expression for perKey.
func totalIn(table string) string {
	return `COALESCE((SELECT total FROM ` + table + ` WHERE name = $1 AND key = k.value), 0)`
}

// perKey evaluates expr for each key in order, from one snapshot. In expr the
// key is k.value, the instance's name is $1, and args start at $3.
func perKey[T any](ctx context.Context, n named, keys []string, expr string, args ...any) ([]T, error) {
	d := n.s.dialect
	return queryAll(ctx, n.s.db, sqlrows.ScanOne[T], `SELECT `+expr+` FROM `+d.textRows("$2")+` AS k ORDER BY k.pos`,
		append([]any{n.name, d.texts(keys)}, args...)...)
}
