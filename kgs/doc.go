// Package kgs is a key generation service: it hands out short codes and 64-bit
// ids that never repeat, from any number of processes.
//
// For codes, start with [OpenFileRangeStore], [NewRanges] and [New], then call
// [Generator.Next]. There are three methods; keep to one for a set of keys.
//
//   - [Ranges] takes numbers from a shared counter and scrambles them with a
//     secret [Permutation]. It stores one number and is the one to prefer.
//   - [Pool] makes random keys in advance. It needs no secret but stores every key.
//   - [Hasher] derives a code from a text. It needs no store, but codes can
//     collide, and anyone who knows the text can work out its code.
//
// For codes that people type, give any of the three the [Readable] alphabet or one
// of your own, and pass what they type through [Alphabet.Normalize]. To skip codes
// that spell words, set [Options.Reject] or [HasherOptions.Reject]. The word list
// is yours to bring.
//
// For ids that sort by time, use [NewSnowflake]. To show any row's id in public
// without revealing it, use [NewPermutation] with a width of 11.
//
// # Guarantees
//
// Generators that share a store never give out the same key, nor Snowflakes the
// same id, through crashes, lost replies, lost leases and clocks that jump. Keys
// and time are recorded as spent before they are used, so a fault wastes them
// and repeats none. The SQL stores keep this through a Postgres failover that
// loses their last commits. The memory stores forget when the process ends, and
// a store that is put back from a copy repeats what came after the copy.
// A store records the settings that must not change, such as the alphabet and the
// epoch, and a process with other ones gets [ErrConflict].
// Everything is safe for concurrent use.
//
// # Costs
//
// A key costs one atomic add. Once for each bundle, a short-lived goroutine
// calls the store, then encrypts and checks the keys, while half of the last bundle
// is left. An id costs a lock and a reading of the monotonic clock, with a lease
// renewed in the background twice in each term. Neither call allocates.
//
// # Limits
//
// Codes in base 62 have [MinWidth] to [MaxWidth] characters, and those in a smaller
// alphabet can have more. Seven give 3.5 trillion, or 8 billion in [Readable]. A
// scrambled code does not reveal its neighbours, but is too short to be a password:
// with a billion of 3.5 trillion in use, one guess in 3,500 hits one. Make codes that
// are worth money wider, and limit the rate of guesses.
//
// A call fails after [MaxRejected] rejected keys in a row. Sequential codes can reach
// that with one word, since neighbours start with the same characters.
//
// A store has [MaxNodes] Snowflakes at a time, each making 4,096 ids a millisecond,
// for 69 years from the epoch: by default, until 2089.
//
// # Reading order
//
// For codes: rangestore.go is the shared counter, ranges.go turns its numbers into
// codes through permutation.go, and generator.go serves them from memory. pool.go
// and hash.go are the other two methods. alphabet.go, digits.go and format.go spell
// the codes, reject.go skips unwanted ones, and fingerprint.go names the settings.
// filestore.go and rangefile.go keep the counter on a disk. For ids: id.go is the
// layout, nodestore.go leases node numbers, snowflake.go makes the ids, and lease.go
// keeps the lease fresh.
package kgs
