// Package events is the contract of an ordered, at-least-once event log, and its
// in-process form. Package kafkalog is the same [Log] on Kafka.
//
// Make a log with [NewMemoryLog], give each consumer group's [Handler] to Subscribe,
// start Run, and Publish events made by [New]. To commit an event together with
// the change that it announces, publish it through package sqlstore's outbox.
//
// # Guarantees
//
//   - Each group gets every event of its topic at least once. [Event.ID] is the
//     same on a repeat.
//   - Events of one key reach a group one at a time, in order.
//   - A handler's error is retried with backoff, from 10 ms to 5 s, for as long as
//     it lasts. So an outage delays events and loses none. Other keys go on.
//   - An event that can never be handled ([ErrPermanent]) becomes a [DeadLetter],
//     and the events behind it go on.
//   - A handler may publish, with the context that it was given, and never waits for room.
//   - A [MemoryLog] forgets its queues in a crash. Behind an outbox that loses nothing,
//     as the relay keeps each event until every group has handled it.
//
// # Costs
//
// A MemoryLog copies each event's data once. It starts a goroutine for each busy
// key, up to [MemoryLogOptions.Concurrency] in a group.
//
// # Limits
//
// See [MaxNameBytes], [MaxKeyBytes], [MaxDataBytes] and [MaxOverflowBytes]. A group
// that falls [MemoryLogOptions.MaxBytes] behind makes the publishers of its topic wait.
//
// # Reading order
//
//   - event.go and log.go: the contract.
//   - subscription.go and deadletter.go: what happens to one event in any log.
//   - memory.go and memory_group.go: the log in memory. The order of keys and their
//     backoff are in internal/scheduler.
//   - memory_deliver.go: how an outbox hands it events.
//   - overflow.go: where a burst of events from handlers waits.
package events
