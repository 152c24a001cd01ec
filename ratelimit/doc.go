// Package ratelimit gives each key, such as a user or an address, a budget over
// time, in this process or in a [Store] that many processes share.
//
//	limiter, err := ratelimit.New(ratelimit.Limit{Count: 100, Per: time.Minute}, nil)
//	...
//	d, err := limiter.Allow(ctx, userID)
//
// [Options] chooses the [Algorithm], adds more limits for the same key, and says
// what to do when a store is down. [Limiter.Wait] blocks instead of denying. A
// [Group] charges different keys together, [NewMiddleware] guards an HTTP
// handler, and a [Meter] is the bare arithmetic on times that you supply.
//
// To share budgets between processes, set [Options.Store] to the Limits of
// package redisstore.
//
// # Guarantees
//
//   - While its store keeps its state, a key is never admitted beyond its budget:
//     Burst + t*Count/Per in any time t for a token bucket, Count in any Per for
//     a sliding window, and Count in each window for a fixed one.
//   - The arithmetic is exact for every valid [Limit], and a clock that steps back
//     adds no budget.
//   - A request is charged to all of its rules or to none. A denial is free.
//   - A key is forgotten only when its whole budget is back. A full limiter
//     denies new keys with [ErrFull] and keeps serving those that it knows.
//
// # Costs
//
// In memory, a call reads the monotonic clock once, takes one of 128 locks for
// each rule, and allocates only when storage is resized. For each rule, a live
// key takes about 50 bytes, plus its text if that is over 15 bytes. A sliding
// window adds as much again, and allocates 16 bytes for each charge that it
// remembers: see [WindowSlices]. Calls for one key share a lock, so a
// single key gains nothing from more cores.
//
// There is no background work. New keys push idle ones out, and every 50 ms one
// call sweeps 1/128 of the keys. A limiter that nobody calls keeps its memory.
//
// # Limits
//
// See [MaxCount], [MaxPer], [MaxKeyBytes], [MaxRules] and [DefaultMaxKeys]. When a
// limiter is full, an idle key may hold its place for about a second for each
// 4,000,000 keys. Budgets in memory start afresh when the process does.
//
// # Reading order
//
// Start with limit.go for the terms, then the three algorithms: window_fixed.go,
// window_sliding.go and bucket.go. They have no clock, lock or store, and meter.go
// runs them for one key. Next, limiter.go and group.go apply them to many keys,
// through store.go to memory.go or, by remote.go, to a server. After those come
// wait.go, middleware.go and address.go.
//
// The rest is precision and speed: bucket_exact.go keeps fractions of a nanosecond,
// and the files memory_*.go are the hash table that holds the keys.
package ratelimit
