// Package counter counts things that happen too often for one memory word or
// one database row. Pick a type by what the count is for:
//
//   - [Striped] is one number in one process, such as requests served.
//   - [Sharded] is a number for each key, such as views of a post, that goes up
//     or down. Adds land in live shards, in process or in a shared [Store], and
//     reach a durable [Sink] every 5 seconds.
//   - [Marks] counts each user once and exactly, such as likes.
//   - [Buckets] keeps a count for each minute, such as clicks on a link, and
//     [Buckets.Top] finds the busiest keys of a time window. A [Recorder] gathers
//     those counts in process and sends them on in batches.
//
// To start:
//
//	views, err := counter.New(counter.NewMemorySink(), nil)
//	go views.Run(ctx)
//	err = views.Add(ctx, "post:9001", 1)
//	n, err := views.Count(ctx, "post:9001")
//
// # Reading order
//
//   - striped.go: one number under contention.
//   - store.go, tally.go, flush.go and sharded.go: epochs, and why a flush counts
//     each add once. memory_sink.go is the shortest form of the rule.
//   - marks.go: exact counts.
//   - bucket_store.go, buckets.go, buckets_top.go and recorder.go: counts by minute.
//   - memory_store.go, memory_cell.go and memory_table.go: adding without a lock.
//
// # Guarantees
//
// Every type is safe for concurrent use.
//
// A Sharded flush may fail, lose its reply, stop at any step or race with other
// flushers, and no count is lost or doubled. [Sink] explains why. A read, even
// during a flush, includes exactly once each add that returned before it began.
//
// Live shards are not durable. When they are lost, with the process or with a
// shared store, or go back to an older snapshot, unflushed adds are lost and no
// others. No such fault counts an add twice or undoes a flushed one.
//
// A Marks count equals the number of users who have marked the key, whatever
// fails.
//
// Buckets applies a batch once however often it is delivered. A crash loses what
// a Recorder has not sent: one second of it while sending works.
//
// # Costs
//
// Adding to a Striped, or to a key that is live in process, takes no lock and
// allocates nothing. A counter is one word until goroutines collide on it, and
// then 128 bytes for each stripe or shard. A key leaves memory after a whole
// flush interval with no add. A flush locks 1/256 of the keys at a time, so no add
// or read waits for the whole of it. Reading any number of keys is one call to the Store
// and one to the Sink. Besides the totals, a Sink keeps a record and at most one
// epoch's counts for each source. Buckets.Top reads the buckets of its window from
// an index, and no others.
//
// # Limits
//
// A key is 1 to [MaxKeyBytes] bytes of UTF-8 without NUL. One call reads up to
// [MaxBatch] keys, adds up to [MaxDelta], or returns up to [MaxPoints] points.
// Buckets only count up. A Sharded count has no floor at zero, and a read may see a
// later add that is in flight without an earlier one, so use Marks for a count that
// must be exact. Totals stop at either end of int64.
//
// While a flush cannot succeed, keys that are already live keep counting, and new
// ones are refused with [ErrFull] once the configured bound is reached.
package counter
