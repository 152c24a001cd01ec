package seal

import "encoding/binary"

// A reader consumes bytes and remembers whether any read failed, so that its
// caller checks once, at the end.
type reader struct {
	unread []byte
	failed bool
}

func (r *reader) failIf(bad bool) {
	if bad {
		r.failed = true
	}
}

// skip moves past a varint of n bytes. Package binary reports a bad one by n <= 0.
func (r *reader) skip(n int) {
	if n <= 0 {
		r.failed = true
		return
	}
	r.unread = r.unread[n:]
}

func (r *reader) uint() uint64 {
	x, n := binary.Uvarint(r.unread)
	r.skip(n)
	return x
}

func (r *reader) int() int64 {
	x, n := binary.Varint(r.unread)
	r.skip(n)
	return x
}

func (r *reader) bool() bool { return r.uint() != 0 }

// length reads a count of things that each take at least a byte.
func (r *reader) length() int {
	n := r.uint()
	if n > uint64(len(r.unread)) {
		r.failed = true
		return 0
	}
	return int(n)
}
