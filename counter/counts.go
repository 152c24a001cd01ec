package counter

import "math"

// saturatingAdd adds two counts, stopping at either end of int64 instead of wrapping round.
func saturatingAdd(a, b int64) int64 {
	switch {
	case b > 0 && a > math.MaxInt64-b:
		return math.MaxInt64
	case b < 0 && a < math.MinInt64-b:
		return math.MinInt64
	}
	return a + b
}

// singleCount unwraps the answer to a batch read of one key.
func singleCount(counts []int64, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}
