package quadtree

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
)

// One shard is filled to its real share.
func TestMaxRemovals(t *testing.T) {
	const share = geo.MaxRemovals / shardCount
	tr, err := New[int](nil)
	require.NoError(t, err)
	sh, now := &tr.shards[0], time.Now()
	for id := range 2 * share {
		sh.remove(id, false, tombstone{expiresAt: now.Add(time.Hour).UnixMilli()}, now)
		if _, ok := sh.tombstones[id]; !ok || len(sh.tombstones) != min(id+1, share) {
			t.Fatalf("after removal %d there are %d tombstones; the newest is kept: %v", id, len(sh.tombstones), ok)
		}
	}
}
