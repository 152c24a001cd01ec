package redisstore

import (
	_ "embed" // for the scripts
	"encoding/binary"
	"slices"
	"sort"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/gathuni/gathuni/timeline"
)

var (
	//go:embed timeline_list.lua
	listLua string
	//go:embed timeline_read.lua
	timelineReadLua string
	//go:embed timeline_push.lua
	timelinePushLua string
	//go:embed timeline_begin.lua
	timelineBeginLua string
	//go:embed timeline_finish.lua
	timelineFinishLua string

	timelineRead   = redis.NewScript(serverIDLua + listLua + timelineReadLua)
	timelinePush   = redis.NewScript(serverIDLua + listLua + timelinePushLua)
	timelineBegin  = redis.NewScript(serverIDLua + listLua + timelineBeginLua)
	timelineFinish = redis.NewScript(serverIDLua + listLua + timelineFinishLua)
	timelineServer = redis.NewScript(serverIDLua + "return serverID(KEYS[1])")
)

// signBit is flipped in a version, so that bytes order as the numbers do.
const signBit = -1 << 63

func packWord(n int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(n)) }

// packIDs returns the positive ids, oldest first and each once.
func packIDs(ids []int64) []byte {
	packed := make([]byte, 0, 8*len(ids))
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if id > 0 {
			packed = binary.BigEndian.AppendUint64(packed, uint64(id))
		}
	}
	return packed
}

// listExpiry returns d for PEXPIRE: whole milliseconds, and at least one.
func listExpiry(d time.Duration) int64 { return max(d.Milliseconds(), 1) }

// A packedWindow is a reply of timeline_read.lua: 8-byte words that hold the floor,
// version and start, and then ids, oldest first. It is empty if the list is not ready.
type packedWindow string

const windowWords = 3 // before the ids

func (p packedWindow) ready() bool { return len(p) >= 8*windowWords }

func (p packedWindow) count() int { return len(p)/8 - windowWords }

func (p packedWindow) word(i int) int64 {
	return int64(binary.BigEndian.Uint64([]byte(p[8*i : 8*i+8])))
}

// countBelow returns how many ids are below before, which is 0 for no bound.
func (p packedWindow) countBelow(before int64) int {
	if before == 0 {
		return p.count()
	}
	return sort.Search(p.count(), func(i int) bool { return p.id(i) >= before })
}

// id returns the i-th oldest id.
func (p packedWindow) id(i int) int64 { return p.word(windowWords + i) }

// unpack returns the part of p that span asks for.
func (p packedWindow) unpack(span timeline.Span) timeline.Window {
	if !p.ready() {
		return timeline.Window{}
	}
	w := timeline.Window{
		Ready:   true,
		Floor:   p.word(0),
		Version: p.word(1) ^ signBit,
		Started: time.UnixMilli(p.word(2)),
	}
	end := p.countBelow(span.Before)
	n := min(span.N, end)
	w.IDs = slices.Grow(w.IDs, n)
	for i := range n {
		w.IDs = append(w.IDs, p.id(end-1-i))
	}
	return w
}
