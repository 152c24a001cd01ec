// Package pagination pages through sorted results with keyset cursors, which
// remember the last row seen and not how many rows came before it.
//
// A [Pager] turns a client's cursor and limit into a [Seek], has your [Fetch]
// function read the rows, and returns a [Page] with cursors in both directions.
// [Pager.Connection] gives each row a cursor, as GraphQL's Relay clients expect.
// An [Order] writes the SQL for a seek, [Pager.Static] serves one from fixed
// statements, and [Slice] serves one from memory. A [Codec] is the cursor alone,
// for any small struct. The repository's docs/paging.md is a guide.
//
// # Guarantees
//
//   - A cursor is URL-safe, encrypted and authenticated. It opens only with its
//     secret, its query and its Go type; anything else is [ErrCursor].
//   - Values come back exactly: every int64, float and string, and times to the
//     nanosecond with their UTC offset. Types such as decimals come back through
//     their marshalling methods. Any other type is refused at once.
//   - With an [Order] and an index that matches it, a page costs the same at any
//     depth on Postgres and SQLite, whatever the directions, ties and NULLs.
//   - If sort keys are unique and do not change, a walk in either direction
//     returns each row that lasts through it once, whatever else is written.
//   - On SQLite, which would not match a time.Time with its own row, such a key is
//     refused before the first page. Page by a [TimeText] there.
//   - Values reach SQL only as arguments, and column names are checked. An
//     expression is your own SQL, and must not come from a client.
//
// # Costs
//
// A cursor takes one HMAC-SHA-256 and one pass of AES-CTR to make or to open,
// and the same again for each old secret tried. It is 17 bytes longer than its
// value, before base64. A page reads limit+1 rows. On Postgres that is one query if
// the columns all run one way and hold no NULLs. Otherwise it is one query for each
// index range that the page touches, most often two. On SQLite, a column after the
// first whose NULLs sort above its values adds a lookahead of limit+1 rows.
//
// # Limits
//
// A cursor is at most [MaxCursorBytes] long. It does not expire until its secret
// is dropped, and it grants nothing: check the caller's rights on each request.
// Equal values give equal cursors, and a cursor's length shows roughly the size
// of its value. Changing the names, types or order of a cursor's fields makes
// the cursors already issued invalid.
//
// The queries of one page see one snapshot only if they run in one transaction that
// keeps it. Otherwise a row whose key changes between them may be on the page twice.
//
// # Reading order
//
// Start with pager.go, and slice.go, the smallest Fetch. Then order.go and column.go
// describe a sort order, ranges.go splits a seek into ranges of an index, condition.go
// writes each as SQL, and plan.go reads them in turn. For SQLite, lookahead.go and
// time.go add to that. Beside these stand connection.go and static.go. The cursors of
// codec.go are encrypted by the package internal/seal.
package pagination
