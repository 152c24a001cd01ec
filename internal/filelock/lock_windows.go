package filelock

import (
	"errors"
	"os"
	"syscall"
	"unsafe"
)

const (
	failImmediately  = 1
	exclusive        = 2
	errLockViolation = syscall.Errno(33)
)

var (
	kernel32     = syscall.NewLazyDLL("kernel32.dll")
	lockFileEx   = kernel32.NewProc("LockFileEx")
	unlockFileEx = kernel32.NewProc("UnlockFileEx")
)

// tryLock locks the file's first byte, which stands for the whole.
func tryLock(f *os.File) (bool, error) {
	var start syscall.Overlapped
	ok, _, err := lockFileEx.Call(f.Fd(), exclusive|failImmediately, 0, 1, 0, uintptr(unsafe.Pointer(&start)))
	if ok != 0 || errors.Is(err, errLockViolation) {
		return ok != 0, nil
	}
	return false, os.NewSyscallError("LockFileEx", err)
}

func unlock(f *os.File) error {
	var start syscall.Overlapped
	ok, _, err := unlockFileEx.Call(f.Fd(), 0, 1, 0, uintptr(unsafe.Pointer(&start)))
	if ok == 0 {
		return os.NewSyscallError("UnlockFileEx", err)
	}
	return nil
}
