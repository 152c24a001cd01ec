// Package filelock keeps processes from using a file at the same time. The
// system drops a lock when its holder dies, so none is ever left stale.
package filelock

import (
	"context"
	"os"
	"time"

	"github.com/gathuni/gathuni/internal/background"
)

// Lock waits until it holds the exclusive lock on f or ctx ends. It polls,
// because a blocking system call could not be cancelled.
func Lock(ctx context.Context, f *os.File) error {
	for {
		locked, err := tryLock(f)
		if locked || err != nil {
			return err
		}
		if err := background.Sleep(ctx, time.Millisecond); err != nil {
			return err
		}
	}
}

// Unlock releases the lock. Closing f is not enough while a child process that
// is just starting shares its descriptor.
func Unlock(f *os.File) error { return unlock(f) }
