package counter

import "math"

// saturatingAdd adds two counts, stopping at the largest instead of wrapping round.
func saturatingAdd(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

// singleCount unwraps the answer to a batch read of one key.
func singleCount(counts []int64, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}
