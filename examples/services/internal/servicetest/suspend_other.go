//go:build !unix

package servicetest

import "testing"

// Suspend skips the test, as this system has no SIGSTOP.
func (in *Instance) Suspend(t testing.TB) (resume func()) {
	t.Skip("this system has no SIGSTOP")
	return nil
}
