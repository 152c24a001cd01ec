//go:build !linux || race

package bounds

// capMemory has no hard cap to set: the race detector maps far more than it uses, and
// other systems do not count a Go heap against RLIMIT_DATA. The bound on each refusal
// still holds.
func capMemory() error { return nil }
