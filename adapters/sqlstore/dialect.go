package sqlstore

import (
	"context"
	"encoding/json"
	"strconv"
	"time"
)

// A Dialect names a kind of database. Both take the placeholders $1, $2 and so
// on, ON CONFLICT and RETURNING; this file holds what differs.
type Dialect string

// The dialects. Each value is also its folder in [Migrations].
const (
	Postgres Dialect = "postgres"
	SQLite   Dialect = "sqlite"
)

func (d Dialect) pick(postgres, sqlite string) string {
	if d == Postgres {
		return postgres
	}
	return sqlite
}

// forUpdate ends a SELECT that locks its rows. A SQLite transaction already
// has the whole database.
func (d Dialect) forUpdate() string { return d.pick(" FOR UPDATE", "") }

// skipLocked is forUpdate, but passes over rows that others have locked.
func (d Dialect) skipLocked() string { return d.pick(" FOR UPDATE SKIP LOCKED", "") }

// greatest names the function that returns its largest argument.
func (d Dialect) greatest() string { return d.pick("GREATEST", "max") }

// clock is the server's time in microseconds. Unlike Postgres's now(), it moves
// during a transaction. SQLite's steps by a millisecond.
func (d Dialect) clock() string {
	return d.pick("(extract(epoch FROM clock_timestamp()) * 1000000)::bigint",
		"(CAST(round(unixepoch('subsec') * 1000) AS INTEGER) * 1000)")
}

// now reads the server's clock. SQLite's server is this process.
func (d Dialect) now(ctx context.Context, q session) (time.Time, error) {
	if d == SQLite {
		return time.Now().UTC().Truncate(time.Microsecond), ctx.Err()
	}
	var micros int64
	err := q.queryRow(ctx, "SELECT "+d.clock()).Scan(&micros)
	return time.UnixMicro(micros).UTC(), err
}

// A list of any length travels as one text argument, so that a statement is
// prepared once and meets no limit on placeholders.

// ints is the argument for intRows and inInts.
func (d Dialect) ints(list []int64) string {
	brackets := d.pick("{}", "[]")
	b := append(make([]byte, 0, 2+20*len(list)), brackets[0])
	for i, n := range list {
		if i > 0 {
			b = append(b, ',')
		}
		b = strconv.AppendInt(b, n, 10)
	}
	return string(append(b, brackets[1]))
}

// inInts follows a column, and tests that it is in the list at a placeholder.
func (d Dialect) inInts(param string) string {
	return d.pick(" = ANY("+param+"::text::bigint[])", " IN (SELECT value FROM json_each("+param+"))")
}

// intRows is a subquery with the columns value and pos, which counts from 1.
// Give it an alias. SQLite needs a WHERE between it and an ON CONFLICT.
func (d Dialect) intRows(param string) string {
	return d.pick("(SELECT value, pos FROM unnest("+param+"::text::bigint[]) WITH ORDINALITY AS l(value, pos))",
		"(SELECT value, key + 1 AS pos FROM json_each("+param+"))")
}

// texts is the argument for textRows. The strings must be UTF-8 with no NUL.
func (Dialect) texts(list []string) string {
	b, _ := json.Marshal(append([]string{}, list...)) // strings always marshal
	return string(b)
}

// textRows is intRows for strings.
func (d Dialect) textRows(param string) string {
	return d.pick("(SELECT value, pos FROM json_array_elements_text("+param+"::text::json) WITH ORDINALITY AS l(value, pos))",
		"(SELECT value, key + 1 AS pos FROM json_each("+param+"))")
}
