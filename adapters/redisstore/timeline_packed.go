package redisstore

import (
	_ "embed" // for the scripts
	"encoding/binary"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/gathuni/gathuni/timeline"
)

var (
	//go:embed timeline_list.lua
	listLua string
	//go:embed timeline_read.lua
	listReadLua string
	//go:embed timeline_push.lua
	listPushLua string
	//go:embed timeline_begin.lua
	listBeginLua string
	//go:embed timeline_finish.lua
	listFinishLua string

	listRead   = redis.NewScript(serverIDLua + listLua + listReadLua)
	listPush   = redis.NewScript(serverIDLua + listLua + listPushLua)
	listBegin  = redis.NewScript(serverIDLua + listLua + listBeginLua)
	listFinish = redis.NewScript(serverIDLua + listLua + listFinishLua)
	listServer = redis.NewScript(serverIDLua + "return serverID(KEYS[1])")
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

// unpack returns the part of p that span asks for.
func (p packedWindow) unpack(span timeline.Span) timeline.Window {
	if !p.ready() {
		return timeline.Window{}
	}
	w := timeline.Window{Ready: true, Floor: p.word(0), Version: p.word(1) ^ signBit, Started: time.UnixMilli(p.word(2))}
	w.IDs = slices.Grow(w.IDs, min(span.N, p.count()))
	for i := p.count() - 1; i >= 0 && len(w.IDs) < span.N; i-- {
		if id := p.word(windowWords + i); span.Before == 0 || id < span.Before {
			w.IDs = append(w.IDs, id)
		}
	}
	return w
}
