package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/background"
)

const maxReplicas = 3

// deadTopicSettings keep dead letters for good, and leave room for the largest.
var deadTopicSettings = map[string]string{"retention.ms": "-1", "retention.bytes": "-1", "max.message.bytes": "1048588"}

func isDeadTopic(name string) bool { return strings.HasSuffix(name, events.DeadTopic("")) }

// ensureTopic returns a topic's id, after creating the topic if it is missing.
func (l *Log) ensureTopic(ctx context.Context, name string) (id [16]byte, created bool, err error) {
	id, err = l.topicID(ctx, name)
	if !errors.Is(err, kerr.UnknownTopicOrPartition) {
		return id, false, err
	}
	// The brokers hear of a new or a deleted topic a moment after their controller.
	err = background.DefaultBackoff.Retry(ctx, kerr.IsRetriable, func() error {
		err := l.createTopic(ctx, name)
		if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
			return err
		}
		created = created || err == nil
		id, err = l.topicID(ctx, name)
		return err
	})
	if err != nil {
		return id, false, fmt.Errorf("creating topic %s: %w", name, err)
	}
	return id, created, nil
}

func (l *Log) topicID(ctx context.Context, name string) (id [16]byte, err error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &name}}
	response, err := request.RequestWith(ctx, l.client)
	if err != nil {
		return id, err
	}
	if len(response.Topics) == 0 {
		return id, kerr.UnknownTopicOrPartition
	}
	return response.Topics[0].TopicID, kerr.ErrorForCode(response.Topics[0].ErrorCode)
}

// createTopic asks for as many replicas as the cluster allows. Counting the brokers
// instead would miss one that is down just now.
func (l *Log) createTopic(ctx context.Context, name string) (err error) {
	for replicas := maxReplicas; replicas >= 1; replicas-- {
		err = l.createTopicWith(ctx, name, replicas)
		if !errors.Is(err, kerr.InvalidReplicationFactor) {
			break
		}
	}
	return err
}

func (l *Log) createTopicWith(ctx context.Context, name string, replicas int) error {
	settings := map[string]string{
		"min.insync.replicas": strconv.Itoa(max(1, replicas-1)), // writes go on while one broker is down
		"cleanup.policy":      "delete",                         // compaction would keep only a key's last event
	}
	if isDeadTopic(name) {
		maps.Copy(settings, deadTopicSettings)
	}
	topic := kmsg.NewCreateTopicsRequestTopic()
	topic.Topic = name
	topic.NumPartitions = int32(l.opts.Partitions)
	topic.ReplicationFactor = int16(replicas)
	for setting, value := range settings {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: setting, Value: &value})
	}
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = append(request.Topics, topic)
	response, err := request.RequestWith(ctx, l.client)
	if err != nil {
		return err
	}
	for _, result := range response.Topics {
		err = kerr.ErrorForCode(result.ErrorCode)
	}
	return err
}

// configureTopic returns the largest batch that a topic takes, or no limit if that
// cannot be read. A dead-letter topic also gets those of deadTopicSettings that
// nobody has set on it.
func (l *Log) configureTopic(ctx context.Context, name string) (batchBytes int64) {
	batchBytes = math.MaxInt32
	var missing []kmsg.IncrementalAlterConfigsRequestResourceConfig
	settings, err := l.describeTopic(ctx, name)
	for _, setting := range settings {
		if setting.Value == nil {
			continue
		}
		value := *setting.Value
		wanted, matters := deadTopicSettings[setting.Name]
		if isDeadTopic(name) && matters && setting.Source != kmsg.ConfigSourceDynamicTopicConfig {
			value = wanted
			missing = append(missing, kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: setting.Name, Value: &wanted})
		}
		if bytes, err := strconv.ParseInt(value, 10, 64); err == nil && setting.Name == "max.message.bytes" {
			batchBytes = bytes
		}
	}
	if len(missing) > 0 {
		err = l.alterTopic(ctx, name, missing)
	}
	if err != nil && isDeadTopic(name) && !errors.Is(err, kerr.UnknownTopicOrPartition) && ctx.Err() == nil {
		l.opts.Logger.WarnContext(ctx, "kafkalog: cannot make sure that dead letters are kept", "topic", name, "error", err)
	}
	return batchBytes
}

func (l *Log) describeTopic(ctx context.Context, name string) (settings []kmsg.DescribeConfigsResponseResourceConfig, err error) {
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name}}
	response, err := request.RequestWith(ctx, l.client)
	if err != nil {
		return nil, err
	}
	for _, result := range response.Resources {
		settings, err = result.Configs, kerr.ErrorForCode(result.ErrorCode)
	}
	return settings, err
}

func (l *Log) alterTopic(ctx context.Context, name string, settings []kmsg.IncrementalAlterConfigsRequestResourceConfig) error {
	request := kmsg.NewPtrIncrementalAlterConfigsRequest()
	request.Resources = []kmsg.IncrementalAlterConfigsRequestResource{
		{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name, Configs: settings},
	}
	response, err := request.RequestWith(ctx, l.client)
	if err != nil {
		return err
	}
	for _, result := range response.Resources {
		err = kerr.ErrorForCode(result.ErrorCode)
	}
	return err
}
