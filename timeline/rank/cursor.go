package rank

import (
	"encoding/binary"
	"time"
)

// A candidate is a post in a window.
type candidate struct {
	id   int64
	from sourceSet
}

// A sourceSet has a bit for each source that offered a post. Source 0 is the timeline,
// and source i+1 is Options.Sources[i].
type sourceSet uint8

const timelineSource = 0

func (s sourceSet) with(source int) sourceSet { return s | 1<<source }

func (s sourceSet) has(source int) bool { return s&(1<<source) != 0 }

// A cursor is the whole state of a scroll.
//
// It always fits. Queue holds at most MaxWindow posts from the timeline. Each
// of the MaxSuggested other candidates and MaxSlots sponsored posts is in just
// one of Queue, Sponsored and Early. That makes 316 entries of 9 bytes, and a
// pagination cursor has room for about 3,000.
type cursor struct {
	Started time.Time
	// Shown is how many posts came before the next page.
	Shown int64
	// Older is the timeline's cursor for the next window, or 0 if there is none.
	Older int64
	// Queue is the rest of the window, in its frozen order.
	Queue string
	// Sponsored holds the posts for the slots still to come.
	Sponsored string
	// Early holds the shown posts below Older, which later windows must skip.
	Early string
}

// cursorFormat is part of every cursor's query, so no other format opens it.
const cursorFormat = "rank/1"

// packedSize is the size of a candidate: its id and its sources.
const packedSize = 8 + 1

// pack writes ids at a fixed width, which for Snowflake ids beats a varint.
func pack(cs []candidate) string {
	b := make([]byte, 0, len(cs)*packedSize)
	for _, c := range cs {
		b = binary.BigEndian.AppendUint64(b, uint64(c.id))
		b = append(b, byte(c.from))
	}
	return string(b)
}

func unpack(s string) []candidate {
	cs := make([]candidate, 0, len(s)/packedSize)
	for b := []byte(s); len(b) >= packedSize; b = b[packedSize:] {
		cs = append(cs, candidate{int64(binary.BigEndian.Uint64(b)), sourceSet(b[8])})
	}
	return cs
}
