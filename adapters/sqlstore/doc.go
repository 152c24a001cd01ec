// Package sqlstore keeps the primitives' durable state in Postgres 15 and later
// or in SQLite, through database/sql and from one body of SQL.
//
// Open a [database/sql.DB] with your own driver (see [SQLiteDSN]), pass it to
// [New], and ask the [Store] for the parts you use, such as [Store.Trips] or
// [Store.Outbox]. Each part creates its own tables, all named gathuni_*. The
// package imports no driver and never closes the database.
//
// # Guarantees
//
//   - A write that returned nil is committed, on a synchronous standby too. After
//     an error from the network the outcome is unknown, and the call is safe to
//     make again, unless it is a charge or refund of [Limits].
//   - No key or id repeats after Postgres fails over, even to a replica that lags.
//   - Any number of processes can share a database and migrate it at once. A
//     schema that is newer than the code is refused with [ErrSchema].
//   - No lock or setting outlives a Postgres transaction, so a transaction pooler
//     works. The server ends the transaction of a client that has stopped.
//   - An event added to the [Outbox] is published at least once if its
//     transaction commits, and never otherwise. Events of one topic and key are
//     published in the order of their commits.
//   - Leases and deadlines use the database's clock.
//
// # Costs
//
// SQLite has one writer at a time and syncs each commit to disk. The writers of
// one Store wait in a queue and share their commits, so use one Store for each
// database, and run your own SQL through [Store.Write] and [Store.QueryContext].
// A Postgres transaction spends one round trip on setting its timeouts.
//
// # Limits
//
// A write that waits too long for a lock gives up with [ErrBusy]. Times are kept as
// microseconds since 1970 in UTC, so no time zone setting can shift them.
//
// # Reading order
//
// store.go, tx.go, write.go and session.go run statements, tx_join.go runs them in the
// caller's transaction, and migrate.go creates the tables. statements.go,
// sqlite_writer.go and sqlite_group.go make them fast on SQLite.
// dialect.go, lists.go and sqlite.go hold what differs between the databases. Each
// part then has its own files and can be read alone; ranges.go is a short one.
// schema.go, standby.go and failover.go each guard against one Postgres fault.
package sqlstore
