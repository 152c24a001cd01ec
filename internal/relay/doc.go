// Package relay moves events from a transactional outbox to a log or its handlers.
// It holds the policy of sqlstore.Relay, and the SQL is behind [Outbox].
//
// The outbox records which groups want each topic, and keeps an event until all of
// them have acknowledged it. A relay serves the groups of its own process. For each
// that has events it starts a worker, which takes a lease so that the processes
// of one group do not repeat each other's work.
//
// # Reading order
//
//   - outbox.go: what a relay needs of the database.
//   - relay.go and target.go: finding work, and where it goes.
//   - worker.go and inflight.go: delivering the events of one topic to one group.
//   - pace.go: letting a stream of events share their statements.
//   - lease.go and groups.go: sharing the outbox with other processes.
package relay
