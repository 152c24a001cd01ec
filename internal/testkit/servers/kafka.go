package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Topics keep Kafka's default of one replica, as on a cluster that nobody has tuned.
const kafkaProperties = `log.dirs=data
controller.listener.names=CONTROLLER
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
auto.create.topics.enable=false
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
share.coordinator.state.topic.replication.factor=1
share.coordinator.state.topic.min.isr=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=4000
log.cleaner.dedupe.buffer.size=4194304
`

// A KafkaCluster is some brokers. The first is also the only controller, so leaders
// move only while it runs, and its disk cannot be replaced.
type KafkaCluster []*Server

// LaunchKafka starts one Apache Kafka broker from the jars in the folder that
// GATHUNI_KAFKA_LIBS names.
func LaunchKafka(ctx context.Context) (*Server, error) {
	cluster, err := LaunchKafkaCluster(ctx, 1)
	if err != nil {
		return nil, err
	}
	return cluster[0], nil
}

// LaunchKafkaCluster starts several brokers, each with any further settings, such
// as "min.insync.replicas=2".
func LaunchKafkaCluster(ctx context.Context, brokers int, settings ...string) (KafkaCluster, error) {
	if os.Getenv("GATHUNI_KAFKA_LIBS") == "" {
		return nil, fmt.Errorf("the Kafka broker is %w", ErrMissing)
	}
	controller, err := FreeAddr()
	if err != nil {
		return nil, err
	}
	settings = append(settings, fmt.Sprint("offsets.topic.replication.factor=", brokers))
	cluster, errs := make(KafkaCluster, brokers), make([]error, brokers)
	var starting sync.WaitGroup
	for i := range cluster {
		starting.Go(func() { cluster[i], errs[i] = launchBroker(ctx, i+1, controller, settings) })
	}
	starting.Wait()
	if err := errors.Join(errs...); err != nil {
		cluster.Close()
		return nil, err
	}
	return cluster, nil
}

// StartKafkaCluster is [LaunchKafkaCluster] for the length of a test.
func StartKafkaCluster(tb testing.TB, brokers int, settings ...string) KafkaCluster {
	tb.Helper()
	cluster, err := LaunchKafkaCluster(tb.Context(), brokers, settings...)
	return private(tb, cluster, err)
}

func launchBroker(ctx context.Context, id int, controller string, settings []string) (*Server, error) {
	s, err := newServer("java")
	if err != nil {
		return nil, err
	}
	s.URL = s.Addr
	s.args = java("kafka.Kafka", "server.properties")
	s.ready = func(context.Context) error {
		log, err := os.ReadFile(filepath.Join(s.Dir, "log"))
		if err == nil && !strings.Contains(string(log), "Kafka Server started") {
			return fmt.Errorf("no broker at %s yet", s.Addr)
		}
		return err
	}
	roles, listeners := "broker", "PLAINTEXT://"+s.Addr
	if id == 1 {
		roles += ",controller"
		listeners += ",CONTROLLER://" + controller
	}
	properties := kafkaProperties + strings.Join(append([]string{
		fmt.Sprint("node.id=", id),
		"process.roles=" + roles,
		"listeners=" + listeners,
		"advertised.listeners=" + listeners,
		"controller.quorum.voters=1@" + controller,
	}, settings...), "\n")
	err = os.WriteFile(filepath.Join(s.Dir, "server.properties"), []byte(properties), 0o600)
	if err == nil {
		err = formatBroker(ctx, s)
	}
	return s.launch(ctx, err)
}

func java(args ...string) []string {
	return append([]string{
		"java", "-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dlog4j2.level=INFO",
		"-cp", filepath.Join(os.Getenv("GATHUNI_KAFKA_LIBS"), "*"),
	}, args...)
}

func formatBroker(ctx context.Context, s *Server) error {
	const clusterID = "Z2F0aHVuaS10ZXN0LTAwMQ"
	_, err := s.run(ctx, java("kafka.tools.StorageTool", "format", "-t", clusterID, "-c", "server.properties")...)
	return err
}

// Addrs returns the brokers' addresses.
func (c KafkaCluster) Addrs() []string {
	var addrs []string
	for _, broker := range c {
		addrs = append(addrs, broker.Addr)
	}
	return addrs
}

// ReplaceDisk kills a broker other than the first, and starts it again with no data.
func (c KafkaCluster) ReplaceDisk(ctx context.Context, broker int) error {
	s := c[broker]
	s.Kill()
	if err := os.RemoveAll(filepath.Join(s.Dir, "data")); err != nil {
		return err
	}
	if err := formatBroker(ctx, s); err != nil {
		return err
	}
	return s.Start(ctx)
}

// Close closes every broker.
func (c KafkaCluster) Close() {
	for _, broker := range c {
		if broker != nil {
			broker.Close()
		}
	}
}
