//go:build !race

package kafkalog

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/events"
)

func TestMaxPendingBytes(t *testing.T) {
	held := flood(t, 2*MaxPendingBytes/events.MaxDataBytes, events.MaxDataBytes).bytes.Load()
	require.LessOrEqual(t, held, int64(MaxPendingBytes))
	require.Greater(t, held, int64(MaxPendingBytes-2*events.MaxDataBytes))
}
