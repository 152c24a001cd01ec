//go:build unix

package servicetest

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// Suspend stops the process until resume is called.
func (in *Instance) Suspend(t testing.TB) (resume func()) {
	require.NoError(t, in.cmd.Process.Signal(syscall.SIGSTOP))
	return func() { require.NoError(t, in.cmd.Process.Signal(syscall.SIGCONT)) }
}
