package counter

import (
	"cmp"
	"context"
	"fmt"
	"time"
)

// A Minute is a number of whole minutes since the start of 1970, UTC.
type Minute int64

// endMinute is the start of the year 9999.
const endMinute Minute = 253370764800 / 60

// MinuteOf returns the minute that holds t.
func MinuteOf(t time.Time) Minute { return Minute(t.Truncate(time.Minute).Unix() / 60) }

// Time returns the start of the minute, in UTC.
func (m Minute) Time() time.Time { return time.Unix(int64(m)*60, 0).UTC() }

func (m Minute) check() error {
	if m < 0 || m >= endMinute {
		return fmt.Errorf("%w: the time must be set, and in the years 1970 to 9998", ErrInvalid)
	}
	return nil
}

// A Bucket is an amount to add to one minute of one key.
type Bucket struct {
	Key    string `json:"key"`
	Minute Minute `json:"minute"`
	Count  int64  `json:"count"`
}

// A BucketBatch is a set of adds that takes effect once. Every delivery of it must
// have the same ID, Made and Buckets.
type BucketBatch struct {
	// ID is unique to the batch, and follows the rules for a key.
	ID string `json:"id"`
	// Made is when the ID was given out. It decides when the ID can be forgotten.
	Made time.Time `json:"made"`
	// Buckets holds up to [MaxBatchBuckets] adds. A key and minute may repeat.
	Buckets []Bucket `json:"buckets"`
}

// Validate checks a batch for a [BucketStore]. Its error wraps [ErrInvalid].
func (b BucketBatch) Validate() error {
	if len(b.Buckets) > MaxBatchBuckets {
		return fmt.Errorf("%w: %d buckets, and the limit is %d", ErrInvalid, len(b.Buckets), MaxBatchBuckets)
	}
	for _, bucket := range b.Buckets {
		if err := cmp.Or(checkText("key", bucket.Key), bucket.Minute.check()); err != nil {
			return err
		}
		if bucket.Count < 0 {
			return fmt.Errorf("%w: cannot add %d: buckets only go up", ErrInvalid, bucket.Count)
		}
	}
	return cmp.Or(checkText("batch ID", b.ID), MinuteOf(b.Made).check())
}

// check is Validate for a user's batch, which also keeps to [MaxDelta].
func (b BucketBatch) check() error {
	for _, bucket := range b.Buckets {
		if err := checkBucketDelta(bucket.Count); err != nil {
			return err
		}
	}
	return b.Validate()
}

// A BucketStore holds a count for each key and minute, a total for each key, and
// the IDs of the batches it has applied. Sums stop at math.MaxInt64, and times are
// compared in whole seconds.
//
// The store checks its arguments with [BucketBatch.Validate], [ValidateKeys],
// [ValidateSums] and [ValidateTop], and keeps no slice of them. Results belong to the
// caller. Every method is safe to call twice.
type BucketStore interface {
	// Apply records the batch's ID and adds its buckets, in one transaction. It does
	// nothing if the ID is known. If the ID is unknown and the batch was made no
	// later than one that Prune forgot, it might be a repeat: Apply adds nothing and
	// returns [ErrExpired].
	Apply(ctx context.Context, batch BucketBatch) error
	// Totals returns, for each key in order, the sum of all its minutes. Keys may
	// repeat.
	Totals(ctx context.Context, keys []string) ([]int64, error)
	// Sums returns the sums of key over the minutes from from up to but not including
	// to, step minutes at a time. from is below to, and the last step may be short.
	Sums(ctx context.Context, key string, from, to Minute, step int64) ([]int64, error)
	// Top returns up to k keys whose sums over the minutes from from up to but not
	// including to are above zero: highest first, and then in the byte order of the
	// keys. Its time does not grow with the buckets outside those minutes.
	Top(ctx context.Context, from, to Minute, k int) ([]KeyCount, error)
	// Prune forgets the IDs of batches made before the given time, and atomically
	// remembers when the newest forgotten one was made. It keeps all counts.
	Prune(ctx context.Context, before time.Time) error
	// PruneMinutes deletes every key's counts of the minutes below before. It keeps the
	// totals and the IDs, and need not be atomic.
	PruneMinutes(ctx context.Context, before Minute) error
}
