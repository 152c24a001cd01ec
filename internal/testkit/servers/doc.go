// Package servers runs the real Redis, Postgres, Kafka and S3 servers that the
// tests use, on free loopback ports with their data in temporary folders.
//
// Most tests share the servers that scripts/servers starts, and find them with
// [Redis], [Postgres] and the like. Those may be a user's own, so a test touches
// only names under a [Prefix]. A test that kills, flushes or pauses a server takes
// a private one from [StartRedis] and the like.
//
// Where a server cannot be had the test is skipped, or fails if CI is "true".
package servers
