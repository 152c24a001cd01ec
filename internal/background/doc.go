// Package background is how the library waits, retries and shuts down.
//
// A Run method repeats its work with a [Loop], which waits out failures by a
// [Backoff]. When its context ends it finishes what is left with [Drain], and
// returns an error if that fails.
package background
