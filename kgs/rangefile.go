package kgs

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
)

// A range file holds two copies of one record, each in a disk block of its own:
//
//	magic[8] version[1] next[8] length[1] fingerprint[128] crc32[4]
//
// A range is handed out only after both copies are written and synced, one after
// the other. So whichever copy a torn write or a bad sector destroys, the other
// is at or past every range ever handed out.
const (
	fileMagic   = "kgsrange"
	fileVersion = 1

	versionAt     = len(fileMagic)
	nextAt        = versionAt + 1
	lengthAt      = nextAt + 8
	fingerprintAt = lengthAt + 1
	checksumAt    = fingerprintAt + MaxFingerprintBytes
	recordSize    = checksumAt + 4
	copySpacing   = 4096
)

// rangeFile is the part of *os.File that the format needs.
type rangeFile interface {
	io.ReaderAt
	io.WriterAt
	Sync() error
}

// readRanges returns the furthest intact state and which copy holds it.
func readRanges(f rangeFile) (state rangeState, best int, err error) {
	state.next = -1
	for i := range 2 {
		record := make([]byte, recordSize)
		if _, err := f.ReadAt(record, int64(i)*copySpacing); err != nil && !errors.Is(err, io.EOF) {
			return state, 0, err
		}
		if string(record[:versionAt]) != fileMagic ||
			binary.BigEndian.Uint32(record[checksumAt:]) != crc32.ChecksumIEEE(record[:checksumAt]) {
			continue
		}
		if version := record[versionAt]; version != fileVersion {
			return state, 0, fmt.Errorf("%w: format version %d, want %d", ErrCorrupt, version, fileVersion)
		}
		next := int64(binary.BigEndian.Uint64(record[nextAt:]))
		length := int(record[lengthAt])
		if next > state.next && length <= MaxFingerprintBytes {
			state = rangeState{fingerprint: string(record[fingerprintAt:][:length]), next: next}
			best = i
		}
	}
	if state.next < 0 {
		return state, 0, fmt.Errorf("%w: not a range file, or both of its records are damaged", ErrCorrupt)
	}
	return state, best, nil
}

// writeRanges writes both copies, the best one last, as it may be the only one intact.
func writeRanges(f rangeFile, state rangeState, best int) error {
	record := make([]byte, recordSize)
	copy(record, fileMagic)
	record[versionAt] = fileVersion
	binary.BigEndian.PutUint64(record[nextAt:], uint64(state.next))
	record[lengthAt] = byte(len(state.fingerprint))
	copy(record[fingerprintAt:checksumAt], state.fingerprint)
	binary.BigEndian.PutUint32(record[checksumAt:], crc32.ChecksumIEEE(record[:checksumAt]))
	for _, i := range []int{1 - best, best} {
		if _, err := f.WriteAt(record, int64(i)*copySpacing); err != nil {
			return err
		}
		if err := f.Sync(); err != nil {
			return err
		}
	}
	return nil
}

// reserveIn takes a range from a file that the caller has locked.
func reserveIn(f rangeFile, fingerprint string, n int64) (int64, error) {
	state, best, err := readRanges(f)
	if err != nil {
		return 0, err
	}
	first, err := state.reserve(fingerprint, n)
	if err != nil {
		return 0, err
	}
	return first, writeRanges(f, state, best)
}
