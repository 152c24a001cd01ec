//go:build !race

package bounds

import "syscall"

// capMemory makes the kernel refuse the process more than memoryBytes.
func capMemory() error {
	return syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: memoryBytes, Max: memoryBytes})
}
