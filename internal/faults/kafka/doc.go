// Package kafka holds only tests. They break a cluster of three Kafka brokers under
// the log and the outbox's relay.
package kafka
