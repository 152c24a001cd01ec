package kgs

import "time"

// A Snowflake id is a zero bit, 41 bits of milliseconds since the start of 2020
// (UTC), 10 bits of node number and 12 bits of sequence.
const (
	epochMilli   = 1_577_836_800_000
	nodeBits     = 10
	sequenceBits = 12
	timeShift    = nodeBits + sequenceBits
	maxSequence  = 1<<sequenceBits - 1
	maxMilli     = 1<<41 - 1

	// MaxNodes is the number of Snowflakes that can use a store at one time.
	MaxNodes = 1 << nodeBits
)

func makeID(milli int64, node int, sequence int64) int64 {
	return milli<<timeShift | int64(node)<<sequenceBits | sequence
}

// IDTime returns the millisecond in which a Snowflake id was made, in UTC.
func IDTime(id int64) time.Time { return fromMilli(id >> timeShift) }

// IDNode returns the node number in a Snowflake id.
func IDNode(id int64) int { return int((id >> sequenceBits) & (MaxNodes - 1)) }

// MinID returns the lowest id of t's millisecond: ids of that time or later are
// at least this, and earlier ones are below it. A time before 2020 or after 2089
// counts as the nearest that an id can hold. The result is always positive.
func MinID(t time.Time) int64 { return max(1, min(toMilli(t), maxMilli)<<timeShift) }

func fromMilli(milli int64) time.Time { return time.UnixMilli(epochMilli + milli).UTC() }

// toMilli returns t on the scale of ids, held within 0 to maxMilli+1.
func toMilli(t time.Time) int64 {
	return min(max(t.Sub(fromMilli(0)).Milliseconds(), 0), maxMilli+1)
}
