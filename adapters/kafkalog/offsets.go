package kafkalog

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// earliestOffset is the timestamp that asks ListOffsets where a partition's log starts.
const earliestOffset = -2

// assigned is called with the committed offsets of partitions that this member gains.
func (c *consumer) assigned(ctx context.Context, client *kgo.Client, response *kmsg.OffsetFetchResponse) error {
	var gained []*partition
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			if p.ErrorCode == 0 {
				committed := kgo.EpochOffset{Epoch: p.LeaderEpoch, Offset: p.Offset}
				gained = append(gained, c.partition(client, p.Partition, committed))
			}
		}
	}
	c.checkLogStarts(ctx, client, gained)
	return nil
}

// revoked is called when this member hands partitions on, or leaves.
func (c *consumer) revoked(ctx context.Context, client *kgo.Client, gone map[string][]int32) {
	dropped := c.drop(gone[c.topic.name])
	if err := c.commit(ctx, client, func() []*partition { return dropped }); err != nil {
		c.logger.WarnContext(ctx, "kafkalog: the last commit failed, so some events will be repeated", "error", err)
	}
}

// lost is called when the group has already given this member's partitions to another.
func (c *consumer) lost(_ context.Context, _ *kgo.Client, gone map[string][]int32) {
	c.drop(gone[c.topic.name])
}

// upkeep runs once a second. It reports its own errors, so that they delay no commit.
func (c *consumer) upkeep(ctx context.Context) error {
	check, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	now, err := c.log.checkTopic(check, c.topic.name)
	if err == nil && now.generation != c.topic.generation {
		c.deleted.Store(true)
		c.reportGap("cause", "the topic was deleted")
		c.stop()
		return nil
	}
	c.warn(err)
	c.warn(c.commit(ctx, c.client, c.allPartitions))
	c.checkLogStarts(ctx, c.client, c.allPartitions())
	return nil
}

// commit stores the safe offsets that have changed. That includes where a new group
// starts, even if it has handled nothing, so that a later gap can be seen.
//
// It asks for the partitions under its lock, so that none is committed after its revocation.
func (c *consumer) commit(ctx context.Context, client *kgo.Client, partitions func() []*partition) (err error) {
	if c.sub.watch || c.deleted.Load() { // old offsets would skip events of the new topic
		return nil
	}
	c.committing.Lock()
	defer c.committing.Unlock()
	changed := partitions()
	offsets := map[int32]kgo.EpochOffset{}
	for _, p := range changed {
		if safe := p.safeOffset(); safe != p.committed {
			offsets[p.number] = safe
		}
	}
	if len(offsets) == 0 {
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	client.CommitOffsetsSync(ctx, map[string]map[int32]kgo.EpochOffset{c.topic.name: offsets},
		func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, requestErr error) {
			err = commitError(response, requestErr)
		})
	if err != nil {
		return err
	}
	for _, p := range changed {
		if offset, ok := offsets[p.number]; ok {
			p.committed = offset
		}
	}
	return nil
}

func commitError(response *kmsg.OffsetCommitResponse, err error) error {
	if err != nil {
		return err
	}
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkLogStarts finds the gaps that no later record reveals. If it fails, the next check will do.
func (c *consumer) checkLogStarts(ctx context.Context, client *kgo.Client, partitions []*partition) {
	if len(partitions) == 0 {
		return
	}
	byNumber := map[int32]*partition{}
	topic := kmsg.ListOffsetsRequestTopic{Topic: c.topic.name}
	for _, p := range partitions {
		byNumber[p.number] = p
		asked := kmsg.NewListOffsetsRequestTopicPartition()
		asked.Partition = p.number
		asked.Timestamp = earliestOffset
		topic.Partitions = append(topic.Partitions, asked)
	}
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics = append(request.Topics, topic)

	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	response, _ := request.RequestWith(ctx, client) // some brokers may have answered
	if response == nil {
		return
	}
	for _, topic := range response.Topics {
		for _, listed := range topic.Partitions {
			if p := byNumber[listed.Partition]; p != nil && listed.ErrorCode == 0 {
				p.noteLogStart(listed.Offset)
			}
		}
	}
}
