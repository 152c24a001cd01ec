// Package redisstore keeps timelines, counters, driver positions, leases and
// rate limits in Redis 7.0 or later, or Valkey, on one node or on a cluster.
//
// Wrap a go-redis client with [New], and take the parts you need from the
// [Store], or from [NewGeo] for positions. Each stands in for the in-memory store
// of its primitive.
//
// # Reading order
//
// store.go, call.go and script.go are what every part shares. lease.go with
// lease.lua is the smallest part. After those, read the files of any one part:
// counters.go, timelines.go, limit.go or geo.go leads to the others of its name.
// server_id.lua is how counters and timelines notice a restart or failover.
//
// # Guarantees
//
// Every write stays right when go-redis resends it after a lost reply, so the
// client's default settings are fine. Every call returns when its context ends or
// [Options.Timeout] passes, even if the client ignores deadlines. A call that
// failed in this way may still take effect. Service resumes by itself after an
// outage, a failover or SCRIPT FLUSH. A call on a slot that is being resharded waits
// for it. No command is in the ACL category @dangerous.
//
// Every key starts with [Options.Prefix] and the version of the layout. Text from
// users is escaped, so it can neither choose a hash tag nor name another key.
//
// # Costs
//
// A call is usually one round trip to each node that it needs, and runs on a
// goroutine of its own.
//
// # Limits
//
// Redis can lose acknowledged writes in a crash or a failover, so nothing here is
// the only copy of something that must last. At most [MaxCalls] calls of a Store
// are in flight at once; more wait, within their deadline.
package redisstore
