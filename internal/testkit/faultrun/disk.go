//go:build linux || darwin

package faultrun

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// UntilDiskFull repeats write, with every file cut off at size, and returns its first
// error. As on a full disk, the write that crosses the line is torn. The limit holds
// for the whole process, so call it from a test that runs in a child.
func UntilDiskFull(t *testing.T, size int64, write func() error) error {
	t.Helper()
	var was syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &was))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(size), Max: was.Max}))
	defer func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &was)) }()
	for range 1000 {
		if err := write(); err != nil {
			return err
		}
	}
	return nil
}
