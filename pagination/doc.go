// Package pagination pages through sorted results with keyset cursors, which
// remember the last row seen and not how many rows came before it.
//
// A [Pager] turns a client's cursor and limit into a [Seek], has your [Fetch]
// function read the rows, and returns a [Page] with cursors in both directions.
// An [Order] writes the SQL for a seek, and [Slice] serves one from memory. A
// [Codec] is the cursor alone, for any small struct.
//
// # Guarantees
//
//   - A cursor is URL-safe, encrypted and authenticated. It opens only with its
//     secret, its query and its Go type; anything else is [ErrCursor].
//   - Values come back exactly: every int64, float and string, and times to the
//     nanosecond with their UTC offset. A type that could not is refused at once.
//   - If sort keys are unique and do not change, a walk in either direction
//     returns each row that lasts through it once, whatever else is written.
//   - On SQLite, which would not match a time.Time with its own row, such a key is
//     refused before the first page. Page by a [TimeText] there.
//   - Values reach SQL only as arguments, and column names are checked.
//
// # Costs
//
// A cursor takes one HMAC-SHA-256 and one pass of AES-CTR to make or to open,
// and the same again for each old secret tried. It is 17 bytes longer than its
// value, before base64. A page is one fetch of limit+1 rows.
//
// # Limits
//
// A cursor is at most [MaxCursorBytes] long. It does not expire until its secret
// is dropped, and it grants nothing: check the caller's rights on each request.
// Equal values give equal cursors, and a cursor's length shows roughly the size
// of its value. Changing the names, types or order of a cursor's fields makes
// the cursors already issued invalid.
//
// # Reading order
//
// Start with pager.go, and slice.go, the smallest Fetch. Then order.go and
// condition.go write the same seek as SQL, and time.go guards it on SQLite. The
// cursors of codec.go are encrypted by the package internal/seal.
package pagination
