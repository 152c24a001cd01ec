package kgs

import (
	"fmt"
	"time"
)

// A Snowflake id is a zero bit, 41 bits of milliseconds since an epoch,
// 10 bits of node number and 12 bits of sequence.
const (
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

// IDNode returns the node number in a Snowflake id.
func IDNode(id int64) int { return int((id >> sequenceBits) & (MaxNodes - 1)) }

// IDTime is [Snowflake.IDTime] for ids with the default epoch.
func IDTime(id int64) time.Time { return defaultEpoch.idTime(id) }

// MinID is [Snowflake.MinID] for ids with the default epoch, which hold the years 2020 to 2089.
func MinID(t time.Time) int64 { return defaultEpoch.minID(t) }

// IDTime returns the millisecond in which an id with this Snowflake's epoch was made, in UTC.
func (s *Snowflake) IDTime(id int64) time.Time { return s.epoch.idTime(id) }

// MinID returns the lowest id of t's millisecond: ids of that time or later are at
// least this, and earlier ones are below it. A time before the epoch or over 69 years
// after it counts as the nearest that an id can hold. The result is always positive.
func (s *Snowflake) MinID(t time.Time) int64 { return s.epoch.minID(t) }

// An epoch is the time from which ids count, in Unix milliseconds.
type epoch int64

// defaultEpoch is the start of 2020 in UTC.
const defaultEpoch epoch = 1_577_836_800_000

// newEpoch checks a user's choice. A store keeps the first epoch that it is given, so one
// whose ids cannot hold the present time must not reach it.
func newEpoch(t time.Time) (epoch, error) {
	e := epoch(t.UnixMilli())
	if t.IsZero() || e == defaultEpoch {
		return defaultEpoch, nil
	}
	now := time.Now()
	if t.Unix() < 0 || t.After(now) || e.toMilli(now) > maxMilli {
		return 0, fmt.Errorf("%w: the epoch %v must be in the last 69 years, and not before 1970", ErrInvalid, t)
	}
	return e, nil
}

func (e epoch) idTime(id int64) time.Time { return e.fromMilli(id >> timeShift) }

func (e epoch) minID(t time.Time) int64 { return max(1, min(e.toMilli(t), maxMilli)<<timeShift) }

func (e epoch) start() time.Time { return e.fromMilli(0) }

func (e epoch) fromMilli(milli int64) time.Time { return time.UnixMilli(int64(e) + milli).UTC() }

// toMilli returns t on the scale of ids, held within 0 to maxMilli+1.
func (e epoch) toMilli(t time.Time) int64 {
	return min(max(t.Sub(e.start()).Milliseconds(), 0), maxMilli+1)
}
