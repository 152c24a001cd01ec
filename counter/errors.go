package counter

import (
	"errors"
	"fmt"

	"github.com/gathuni/gathuni/internal/sqltext"
)

var (
	// ErrInvalid reports a bad argument or setting.
	ErrInvalid = errors.New("counter: invalid argument")
	// ErrFull reports an add that was refused because too much awaits a flush.
	ErrFull = errors.New("counter: too much is waiting to be flushed")
	// ErrExpired reports a [BucketBatch] so old that the store can no longer tell
	// whether it was applied.
	ErrExpired = errors.New("counter: batch is too old to apply")
)

// checkText follows Postgres's rule for text columns. One key that a sink could
// not store would hold up every key flushed with it.
func checkText(what, s string) error {
	if s == "" || !sqltext.Valid(s, MaxKeyBytes) {
		return fmt.Errorf("%w: %s %.40q must be 1 to %d bytes of UTF-8 without NUL", ErrInvalid, what, s, MaxKeyBytes)
	}
	return nil
}

// ValidateKeys checks the keys of one call to a store. Its error wraps [ErrInvalid].
func ValidateKeys(keys ...string) error {
	if len(keys) > MaxBatch {
		return fmt.Errorf("%w: %d keys, and the limit is %d", ErrInvalid, len(keys), MaxBatch)
	}
	for _, key := range keys {
		if err := checkText("key", key); err != nil {
			return err
		}
	}
	return nil
}

// ValidateAdd checks the arguments of [Store.Add]. Its error wraps [ErrInvalid].
func ValidateAdd(key string, delta int64) error {
	if delta == 0 || delta < -MaxShardCount || delta > MaxShardCount {
		return fmt.Errorf("%w: a shard adds or subtracts 1 to %d, not %d", ErrInvalid, MaxShardCount, delta)
	}
	return checkText("key", key)
}

// ValidateMarks checks a user and keys for a [MarkStore]. Its error wraps [ErrInvalid].
func ValidateMarks(user int64, keys ...string) error {
	if user <= 0 {
		return fmt.Errorf("%w: user id %d is not positive", ErrInvalid, user)
	}
	return ValidateKeys(keys...)
}

// ValidateSums checks the arguments of [BucketStore.Sums]. Its error wraps [ErrInvalid].
func ValidateSums(key string, from, to Minute, step int64) error {
	if from < 0 || from >= to || step < 1 {
		return fmt.Errorf("%w: minutes %d to %d in steps of %d", ErrInvalid, from, to, step)
	}
	if n := steps(from, to, step); n > MaxPoints {
		return fmt.Errorf("%w: %d points, and the limit is %d", ErrInvalid, n, MaxPoints)
	}
	return checkText("key", key)
}

// ValidateTop checks the arguments of [BucketStore.Top]. Its error wraps [ErrInvalid].
func ValidateTop(from, to Minute, k int) error {
	if from < 0 || from > to {
		return fmt.Errorf("%w: minutes %d to %d", ErrInvalid, from, to)
	}
	if k < 1 || k > MaxBatch {
		return fmt.Errorf("%w: k is %d, and must be 1 to %d", ErrInvalid, k, MaxBatch)
	}
	return nil
}

// checkBucketDelta checks an amount for [Buckets].
func checkBucketDelta(n int64) error {
	if n < 0 || n > MaxDelta {
		return fmt.Errorf("%w: cannot add %d: buckets only go up, by at most %d", ErrInvalid, n, MaxDelta)
	}
	return nil
}

// checkDelta checks an amount for [Sharded].
func checkDelta(n int64) error {
	if n < -MaxDelta || n > MaxDelta {
		return fmt.Errorf("%w: cannot add %d: the limit is %d, up or down", ErrInvalid, n, MaxDelta)
	}
	return nil
}
