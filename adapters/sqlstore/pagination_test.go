package sqlstore_test

import (
	"database/sql"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/pagination"
)

type pagedRow struct {
	id    int64
	score sql.Null[int64]
	at    time.Time
}

// From every row, each clause must select just the rows that the database itself
// sorts after it, or before it.
func TestPaginationClausesOnRealDatabases(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		db, stamp, styles := b.open(t).DB(), "timestamptz", []pagination.Dialect{pagination.Dollar}
		timeValue := func(at time.Time) any { return at }
		if b.dialect == sqlstore.SQLite {
			timeValue = func(at time.Time) any { return pagination.TimeText(at.String()) }
			stamp, styles = "TIMESTAMP", append(styles, pagination.Question)
		}
		sure(db.Exec(`CREATE TABLE paged (id BIGINT, score BIGINT, at ` + stamp + `)`))
		byID := map[int64]pagedRow{}
		for i := range int64(8) {
			row := pagedRow{1<<60 + i, sql.Null[int64]{V: i % 3, Valid: i%3 > 0}, time.UnixMicro(1e15 + 400*(i%4)).UTC()}
			sure(db.Exec(`INSERT INTO paged VALUES ($1, $2, $3)`, row.id, row.score, timeValue(row.at)))
			byID[row.id] = row
		}
		ids := func(tail string, args ...any) []int64 {
			rows, list := sure(db.Query(`SELECT id FROM paged WHERE `+tail, args...)), []int64{}
			defer rows.Close()
			for rows.Next() {
				list = append(list, 0)
				require.NoError(t, rows.Scan(&list[len(list)-1]))
			}
			require.NoError(t, rows.Err())
			return list
		}
		type column = pagination.Column[pagedRow]
		id := column{Name: "id", Value: func(r pagedRow) any { return r.id }}
		at := func(desc bool) column {
			return column{Name: "at", Desc: desc, Value: func(r pagedRow) any { return timeValue(r.at) }}
		}
		score := func(desc bool, nulls pagination.Nulls) column {
			return column{Name: "paged.score", Desc: desc, Nulls: nulls, Value: func(r pagedRow) any { return r.score }}
		}
		for plain, columns := range map[string][]column{
			"at, id":                         {at(false), id},
			"at DESC, id":                    {at(true), id},
			"score DESC NULLS LAST, id":      {score(true, pagination.NullsLast), id},
			"score DESC NULLS FIRST, at, id": {score(true, pagination.NullsFirst), at(false), id},
			"at, score NULLS LAST, id":       {at(false), score(false, pagination.NullsLast), id},
			"score NULLS FIRST, at DESC, id": {score(false, pagination.NullsFirst), at(true), id},
		} {
			want := ids("1=1 ORDER BY " + plain)
			for _, style := range styles {
				order := sure(pagination.NewOrder(style, columns...))
				for _, backward := range []bool{false, true} {
					first := sure(order.SQL(pagination.Seek[pagedRow]{Backward: backward, Limit: 9}))
					require.Equal(t, want, ids(first.String()))
					for i, from := range want {
						for skip, inclusive := range []bool{true, false} {
							clause := sure(order.SQL(pagination.Seek[pagedRow]{Key: new(byID[from]), Backward: backward, Inclusive: inclusive, Limit: 9}))
							require.Equal(t, want[i+skip:], ids(clause.String(), clause.Args...), fmt.Sprint(plain, ": ", clause))
						}
					}
					slices.Reverse(want)
				}
			}
		}
	})
}
