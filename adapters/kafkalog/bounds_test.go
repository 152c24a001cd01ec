package kafkalog

import (
	"context"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gathuni/gathuni/events"
)

// holder makes a client keep each record, as it does for a broker that never answers.
type holder struct {
	records, bytes atomic.Int64
	release        chan struct{}
}

func (h *holder) OnProduceRecordBuffered(r *kgo.Record) {
	h.records.Add(1)
	h.bytes.Add(int64(len(r.Value)))
	<-h.release
}

// flood publishes to a client that lets go of nothing, and returns what it was given.
func flood(t *testing.T, calls, dataBytes int) (h *holder) {
	synctest.Test(t, func(t *testing.T) {
		h = &holder{release: make(chan struct{})}
		client, err := kgo.NewClient(kgo.WithHooks(h), kgo.Dialer(func(context.Context, string, string) (net.Conn, error) { return nil, net.ErrClosed }))
		require.NoError(t, err)
		log, err := New(client, &Options{Timeout: time.Millisecond})
		require.NoError(t, err)
		log.topics["t"] = log.withBatchBytes(topic{name: "t"}, 1<<20)
		e := events.Event{ID: "1", Topic: "t", Time: time.Now(), Data: []byte(strings.Repeat("1", dataBytes))}
		for range calls {
			require.ErrorIs(t, log.Publish(t.Context(), e), ErrUnavailable)
		}
		close(h.release)
		client.Close()
		require.NoError(t, log.pending.Acquire(t.Context(), MaxPendingBytes), "all the room comes back")
	})
	return h
}

func TestMaxPendingCalls(t *testing.T) {
	require.EqualValues(t, MaxPendingCalls, flood(t, 2*MaxPendingCalls, 1).records.Load())
}
