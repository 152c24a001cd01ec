// Package faultrun holds what every fault test shares: its seed, its length, and its
// counts of faults and operations.
package faultrun

import (
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
)

// Seed returns GATHUNI_SEED, or a random seed if that is unset, and logs it. A seed
// repeats the choice of faults and operations, though not their exact timing.
func Seed(tb testing.TB) uint64 {
	tb.Helper()
	seed := rand.Uint64()
	if text := os.Getenv("GATHUNI_SEED"); text != "" {
		var err error
		if seed, err = strconv.ParseUint(text, 10, 64); err != nil {
			tb.Fatal("GATHUNI_SEED:", err)
		}
	}
	tb.Logf("GATHUNI_SEED=%d", seed)
	return seed
}

// Long reports whether GATHUNI_FAULTS asks for the long set.
func Long() bool { return os.Getenv("GATHUNI_FAULTS") == "long" }

// Length returns the value for the set that is running.
func Length[T any](short, long T) T {
	if Long() {
		return long
	}
	return short
}

// Count logs a total for scripts/faults to add up. What starts with "fault: " or "op: ".
func Count(tb testing.TB, what string, n int) {
	tb.Helper()
	tb.Logf("count %d %s", n, what)
}
