package kgs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gathuni/gathuni/internal/filelock"
)

// FileRangeStore is a [RangeStore] in a small file on a local disk, which any
// number of processes may share. It survives crashes and torn writes. The file
// is open and locked only during a call, so there is nothing to close.
//
// Deleting the file, or putting back an older copy, makes keys repeat.
type FileRangeStore struct {
	path string
}

// OpenFileRangeStore returns the store at path, and creates the file if there is
// none. Its folder must exist, on a file system with hard links. Any other file,
// even an empty one, is left as it is and refused with [ErrCorrupt], since
// starting again from 0 could repeat keys.
func OpenFileRangeStore(ctx context.Context, path string) (*FileRangeStore, error) {
	if path == "" {
		return nil, fmt.Errorf("%w: empty path", ErrInvalid)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("kgs: %w", err)
	}
	s := &FileRangeStore{path: path}
	check := func(f *os.File) error {
		if _, _, err := readRanges(f); err != nil {
			return err
		}
		return syncDir(filepath.Dir(path))
	}
	err = s.withLock(ctx, check)
	if errors.Is(err, fs.ErrNotExist) {
		if err := createRangeFile(path); err != nil {
			return nil, fmt.Errorf("kgs: create range file: %w", err)
		}
		err = s.withLock(ctx, check)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Reserve implements [RangeStore]. It syncs the file twice.
func (s *FileRangeStore) Reserve(ctx context.Context, fingerprint string, n int64) (first int64, err error) {
	err = s.withLock(ctx, func(f *os.File) (err error) {
		first, err = reserveIn(f, fingerprint, n)
		return err
	})
	if err != nil {
		return 0, err
	}
	return first, nil
}

// withLock calls use with the file open and locked.
func (s *FileRangeStore) withLock(ctx context.Context, use func(*os.File) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	f, err := os.OpenFile(s.path, os.O_RDWR, 0)
	if err != nil {
		return fmt.Errorf("kgs: range file: %w", err)
	}
	err = filelock.Lock(ctx, f)
	if err == nil {
		err = errors.Join(use(f), filelock.Unlock(f))
	}
	err = errors.Join(err, f.Close())
	if err != nil {
		return fmt.Errorf("kgs: range file %s: %w", s.path, err)
	}
	return nil
}

// createRangeFile makes the file appear whole or not at all. Unlike a rename, a
// link never replaces a file that another process has just made and used.
func createRangeFile(path string) error {
	f, err := os.CreateTemp(filepath.Dir(path), ".kgs-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := errors.Join(writeRanges(f, rangeState{}, 0), f.Close()); err != nil {
		return err
	}
	if err := os.Link(f.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// syncDir makes the names in a folder durable. Windows cannot sync a folder.
func syncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
