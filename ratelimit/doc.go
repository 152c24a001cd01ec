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
// package redisstore or, for quotas that must last, of package sqlstore.
//
// # Plans and quotas
//
// [Limiter.With] and [Limiter.WithRules] judge the same keys by other limits, such as
// a customer's plan, and [MiddlewareOptions.Rules] chooses them for each request.
// A quota is a rule with the algorithm [CalendarDay] or [CalendarMonth], a Count and
// no Per:
//
//	quota := ratelimit.Rule{
//		Name: "month", Limit: ratelimit.Limit{Count: 10}, Algorithm: ratelimit.CalendarMonth, Zone: dhaka,
//	}
//	limiter, err := ratelimit.New(rate, &ratelimit.Options{Also: []ratelimit.Rule{quota}})
//
// [Limiter.Peek] asks without charging, [Limiter.Refund] gives a charge back, and
// [Limiter.Reset] restores a whole budget. [InFlight] caps how many requests run at
// once. The program in examples/recipes/gateway uses them all.
//
// # Guarantees
//
//   - While its store keeps its state, a key is never admitted beyond its budget:
//     Burst + t*Count/Per in any time t for a token bucket, Count in any Per for
//     a sliding window, and Count in each window, day or month for the others.
//     Refunds and resets add to that.
//   - Changing a limit refills nothing, under that rule or any other.
//   - A charge or a refund is applied at most once, even if a reply is lost.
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
// remembers: see [WindowSlices]. Calls for one key share a lock. The exception is
// a lone token bucket that is asked for one key again and again: that key then takes
// no lock, and a denial writes nothing, so a flood does not hold up other keys.
//
// With allocates a few hundred bytes and does no I/O. Once it is used, keys take about
// 12 bytes more, and each keeps alive the 80 bytes of the limit that last charged it. A
// calendar rule also reads the wall clock.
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
// A rule whose Name or Algorithm changes is a new rule, with full budgets. So are the
// rules of a [Group] that goes from one rule to several, or back. One key's budget has
// one limit at a time: a request admitted under a faster limit speeds up the return of
// all that the key has spent.
//
// # Reading order
//
// Start with limit.go for the terms, then the three algorithms: window_fixed.go,
// window_sliding.go and bucket.go. They have no clock, lock or store, and meter.go
// runs them for one key. Next, limiter.go and group.go apply them to many keys,
// through store.go to memory.go and memory_ledger.go or, by remote.go, to a server.
// with.go and change.go change a limit, and record.go is one key's state for a database.
// After those come refund.go, wait.go, middleware.go, address.go and inflight.go.
//
// The rest is precision and speed: bucket_exact.go keeps fractions of a nanosecond,
// and the other files memory_*.go are the hash table that holds the keys, and its fast paths.
package ratelimit
