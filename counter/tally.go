package counter

import (
	"fmt"
	"maps"
	"slices"
)

// A Tally holds the running totals of one epoch, by key.
//
// What was added and what was subtracted are kept apart, as in a PN-counter. Each sum
// then only grows, so of two copies of an epoch the larger sum is the later one. One
// net sum would not tell: after +5 and -3 have been flushed as 2, a snapshot that
// brings back the 5 would look like 3 more.
type Tally struct {
	Epoch Epoch
	// Counts has the sum of each key's positive adds since the epoch began.
	Counts map[string]int64
	// Subtracted has the sum of each key's negative adds, as a positive number. It is
	// nil if there are none.
	Subtracted map[string]int64
}

// Validate checks a tally for [Sink.Merge]. Its error wraps [ErrInvalid].
func (t Tally) Validate() error {
	for _, sums := range []map[string]int64{t.Counts, t.Subtracted} {
		if len(sums) > MaxBatch {
			return fmt.Errorf("%w: %d counts, and the limit is %d", ErrInvalid, len(sums), MaxBatch)
		}
		for key := range sums {
			if err := checkText("key", key); err != nil {
				return err
			}
		}
	}
	return checkText("source", t.Epoch.Source)
}

// gain returns what t changes in the total of key, beyond an earlier copy of the same epoch.
func (t Tally) gain(key string, merged Tally) int64 {
	rise := func(now, before int64) int64 { return max(now, before) - before }
	return rise(t.Counts[key], merged.Counts[key]) - rise(t.Subtracted[key], merged.Subtracted[key])
}

// raise lifts the two sums of key to the given ones, where those are larger.
func (t *Tally) raise(key string, added, subtracted int64) {
	if added > 0 {
		t.Counts[key] = max(t.Counts[key], added)
	}
	if subtracted > 0 {
		if t.Subtracted == nil {
			t.Subtracted = map[string]int64{}
		}
		t.Subtracted[key] = max(t.Subtracted[key], subtracted)
	}
}

// keys returns each key of t once, in no order.
func (t Tally) keys() []string {
	keys := slices.AppendSeq(make([]string, 0, len(t.Counts)), maps.Keys(t.Counts))
	for key := range t.Subtracted {
		if _, listed := t.Counts[key]; !listed {
			keys = append(keys, key)
		}
	}
	return keys
}

// pick returns a copy of t that holds only the given keys.
func (t Tally) pick(keys []string) Tally {
	part := Tally{Epoch: t.Epoch, Counts: make(map[string]int64, min(len(keys), len(t.Counts)))}
	for _, key := range keys {
		part.raise(key, t.Counts[key], t.Subtracted[key])
	}
	return part
}
