// Package workload supplies the inputs of the tour and the benchmarks: seeded
// generators, and readers of real data.
//
// [NewFleet] makes clustered, moving drivers, [PowerLawFollows] a follow graph
// with a few celebrities, and [NewClicks] Zipf-distributed clicks. The same
// arguments always give the same data. Generators are not safe for concurrent
// use; give each goroutine its own seed.
//
// [ReadURLs], [ReadFollows] and [ReadPings] read tables of text as people save
// them: plain or gzipped, with or without a byte-order mark, and with LF, CRLF or
// CR. The separator is a comma, semicolon, tab, bar or spaces, and values may be in
// CSV quotes. Columns are chosen by their names in the header, in any order and
// letter case, and the others are ignored.
//
// Blank lines are skipped, and so are up to ten lines of titles above the table. A
// line that starts with '#' is a comment, unless it fills the header's columns and
// has no space after the mark, as a row for the vehicle #12 does.
//
// A bad or ambiguous line fails the read. The error wraps [ErrInvalid], and names
// the line, the value and the fix.
//
// # Reading order
//
// The generators are fleet.go, follows.go and clicks.go. The readers in pings.go,
// follows_read.go and urls.go each describe their format to table.go, which takes
// lines from lines.go, finds columns by header.go and splits rows by layout.go.
//
// # Limits
//
// A line holds at most [MaxLineBytes], and an input at most [MaxRecords] lines
// and [MaxInputBytes] once decompressed. Readers keep all records in memory.
package workload

import "errors"

// Bounds on generated and read data.
const (
	// MaxRecords limits the lines of an input and the size of a generated set.
	MaxRecords = 100_000_000
	// MaxLineBytes limits one line.
	MaxLineBytes = 1 << 20
	// MaxInputBytes limits an input after decompression.
	MaxInputBytes int64 = 4 << 30
)

// ErrInvalid reports a bad argument or a bad line of input.
var ErrInvalid = errors.New("workload: invalid input")
