package servers

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const kafkaProperties = `process.roles=broker,controller
node.id=1
controller.quorum.bootstrap.servers=%[2]s
listeners=PLAINTEXT://%[1]s,CONTROLLER://%[2]s
advertised.listeners=PLAINTEXT://%[1]s,CONTROLLER://%[2]s
controller.listener.names=CONTROLLER
log.dirs=data
auto.create.topics.enable=false
offsets.topic.replication.factor=1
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

// LaunchKafka starts one Apache Kafka broker from the jars in the folder that
// GATHUNI_KAFKA_LIBS names.
func LaunchKafka(ctx context.Context) (*Server, error) {
	libs := os.Getenv("GATHUNI_KAFKA_LIBS")
	if libs == "" {
		return nil, fmt.Errorf("the Kafka broker is %w", ErrMissing)
	}
	controller, err := FreeAddr()
	if err != nil {
		return nil, err
	}
	s, err := newServer("java")
	if err != nil {
		return nil, err
	}
	java := func(args ...string) []string {
		return append([]string{
			"java", "-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dlog4j2.level=INFO", "-cp", filepath.Join(libs, "*"),
		}, args...)
	}
	s.URL, s.args = s.Addr, java("kafka.Kafka", "server.properties")
	s.ready = func(context.Context) error {
		log, err := os.ReadFile(filepath.Join(s.Dir, "log"))
		if err == nil && !strings.Contains(string(log), "Kafka Server started") {
			return fmt.Errorf("no broker at %s yet", s.Addr)
		}
		return err
	}
	err = os.WriteFile(filepath.Join(s.Dir, "server.properties"), fmt.Appendf(nil, kafkaProperties, s.Addr, controller), 0o600)
	if err == nil {
		_, err = s.run(ctx, java("kafka.tools.StorageTool", "format", "--standalone", "-t", "Z2F0aHVuaS10ZXN0LTAwMQ", "-c", "server.properties")...)
	}
	return s.launch(ctx, err)
}
