// Package kafkalog is an [events.Log] on Apache Kafka, through franz-go.
//
// Give [New] a client that knows the brokers, then use the log as you would an
// [events.MemoryLog]. Records are JSON that kcat can show; docs/kafka.md has their
// format, and the names and settings of topics and groups.
//
// # Guarantees
//
//   - Publish returns nil only when every in-sync replica has the events. A topic that
//     the log creates has up to three replicas, so it survives the loss of a broker.
//   - One call of Publish never fails because another was cancelled or refused.
//   - An offset is committed only when every event before it in the partition is
//     handled or dead-lettered. A crash or rebalance repeats events and skips none.
//   - A key that keeps failing holds up no other until 4 MiB of its partition wait,
//     and never holds up another partition.
//   - A process stops its handlers for a partition before it gives that up.
//   - A new group starts at the oldest event that Kafka still keeps. Events that
//     Kafka deletes before a group has read them are reported as a gap.
//   - A record that is not an event becomes a dead letter. Dead letters never expire.
//   - In an outage Publish fails within [Options.Timeout] and consumers wait. Both
//     resume by themselves, also after a topic is deleted.
//
// # Costs
//
// Each subscription has a client of its own. Once a second it commits its offsets
// and checks its topic.
//
// # Limits
//
// At most [MaxPendingBytes] in [MaxPendingCalls] wait for the brokers. Adding partitions
// to a topic moves keys, and so breaks their order for events in flight. A process
// that is cut off for longer than its session timeout may still be in a handler
// when another takes over.
//
// # Reading order
//
//   - log.go and record.go: the settings, and an event as a record.
//   - publish.go, topic.go and topic_admin.go: writing, and creating topics.
//   - consume.go, partition.go and offsets.go: reading, and committing what is handled.
package kafkalog
