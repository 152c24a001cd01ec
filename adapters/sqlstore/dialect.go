package sqlstore

import (
	"context"
	"time"
)

// A Dialect names a kind of database. Both have ON CONFLICT and RETURNING, so most
// statements are the same in each.
type Dialect string

// The dialects. Each value is also its folder in [Migrations].
const (
	Postgres Dialect = "postgres"
	SQLite   Dialect = "sqlite"
)

// The methods below return the pieces of SQL that differ.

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

// least names the function that returns its smallest argument.
func (d Dialect) least() string { return d.pick("LEAST", "min") }

// inQuery follows a column, and tests that it is among a query's results. The
// array makes Postgres run the query exactly once: as one side of a join it may
// be run again, and with SKIP LOCKED it would then pass its LIMIT.
func (d Dialect) inQuery(query string) string {
	return d.pick(" = ANY(ARRAY("+query+"))", " IN ("+query+")")
}

// firstRows is a LIMIT for a query that an index can answer in order. The subquery
// hides the number from Postgres's planner, which then assumes a small share of the
// rows and walks the index. With a plain LIMIT and stale statistics, it may fetch and
// sort them all. The cast hides it from SQLite's, which would otherwise prepare the
// statement again whenever the number is bound.
func (d Dialect) firstRows(param string) string {
	return " LIMIT " + d.pick("(SELECT "+param+"::bigint)", "CAST("+param+" AS INTEGER)")
}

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
