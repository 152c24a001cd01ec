// Package faults holds one test, which breaks everything under everything. The three
// services run as several processes each on private Postgres, Redis Cluster and Kafka
// servers. Clients use them over HTTP and note what they are told, while a seeded
// nemesis deals faults. Afterwards the notes must agree with what is there.
//
//	scripts/servers run go test -v ./examples/services/faults
package faults
