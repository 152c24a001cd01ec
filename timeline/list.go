package timeline

import (
	"fmt"
	"slices"
	"sort"
)

const (
	// DefaultCap is how many ids a feed keeps in each cached list.
	DefaultCap = 800
	// MaxCap is the largest limit of a list.
	MaxCap = 100_000
)

// A List holds the largest ids that it has been given, up to a limit. Make one
// with [NewList]. It is not safe for concurrent use.
//
// The ids lie in ascending order in a ring buffer. A new post nearly always has
// the largest id, and in a full ring the slot after the newest id is the oldest,
// so one write both adds and trims. A late id moves whichever side of the ring
// is shorter, which makes ids in reverse order cheap too.
type List struct {
	ring   []int64 // doubles until it has limit slots
	head   int     // the slot of the oldest id
	n      int
	limit  int
	newest int64 // no id is larger; kept here to save Add a cache miss
	floor  int64
}

// NewList returns an empty list that keeps up to limit ids, or [DefaultCap] if
// limit is 0.
func NewList(limit int) (*List, error) {
	if limit < 0 || limit > MaxCap {
		return nil, fmt.Errorf("%w: a list's limit is 1 to %d, not %d", ErrInvalid, MaxCap, limit)
	}
	if limit == 0 {
		limit = DefaultCap
	}
	return &List{limit: limit}, nil
}

// Len returns the number of ids in the list.
func (l *List) Len() int { return l.n }

// Floor returns the largest id that the list has had no room for, or 0. The
// list is complete above its floor and holds nothing at or below it.
func (l *List) Floor() int64 { return l.floor }

// Add inserts id, dropping the oldest id from a full list. It reports false if
// id is not positive, is already there, or is too old to keep.
func (l *List) Add(id int64) bool {
	if id > l.newest && l.n == l.limit && l.n > 0 { // the usual case: replace the oldest
		l.floor = l.ring[l.head]
		l.ring[l.head] = id
		l.newest = id
		l.head = l.slot(1)
		return true
	}
	return l.insert(id)
}

// insert is Add for any id.
func (l *List) insert(id int64) bool {
	if id <= l.floor {
		return false
	}
	i := l.rank(id)
	if i < l.n && l.at(i) == id {
		return false
	}
	switch {
	case l.n == l.limit && i == 0: // older than everything in a full list
		l.floor = id
		return false
	case l.n == l.limit:
		l.trim(l.at(0))
		i--
	case l.n == len(l.ring):
		l.grow()
	}
	if i < l.n-i {
		l.shiftDown(0, i)
		l.head = l.slot(len(l.ring) - 1)
	} else {
		l.shiftUp(i, l.n)
	}
	l.ring[l.slot(i)] = id
	l.n++
	l.newest = max(l.newest, id)
	return true
}

// Remove deletes id and reports whether it was there. The floor stays, so an
// old id cannot take the free slot and hide the gap above itself.
func (l *List) Remove(id int64) bool {
	i := l.rank(id)
	if i == l.n || l.at(i) != id {
		return false
	}
	l.shiftDown(i+1, l.n)
	l.n--
	return true
}

// Before appends up to n ids below cursor, newest first. Cursor 0 starts at
// the top.
func (l *List) Before(dst []int64, cursor int64, n int) []int64 {
	end := l.n
	if cursor != 0 {
		end = l.rank(cursor)
	}
	n = min(n, end)
	if n <= 0 {
		return dst
	}
	dst = slices.Grow(dst, n)[:len(dst)+n]
	out := dst[len(dst)-n:]
	slot := l.slot(end - 1)
	for i := range out {
		out[i] = l.ring[slot]
		slot--
		if slot < 0 {
			slot = len(l.ring) - 1
		}
	}
	return dst
}

// trim raises the floor and drops the ids that are then not above it.
func (l *List) trim(floor int64) {
	l.floor = max(l.floor, floor)
	for l.n > 0 && l.at(0) <= floor {
		l.head = l.slot(1)
		l.n--
	}
}

// rank returns how many ids are below id.
func (l *List) rank(id int64) int {
	if id > l.newest {
		return l.n
	}
	return sort.Search(l.n, func(i int) bool { return l.at(i) >= id })
}

func (l *List) at(i int) int64 { return l.ring[l.slot(i)] }

// slot returns where the i-th oldest id lies.
func (l *List) slot(i int) int {
	i += l.head
	if i >= len(l.ring) {
		i -= len(l.ring)
	}
	return i
}

func (l *List) grow() {
	ring := make([]int64, min(max(2*l.n, 4), l.limit))
	copied := copy(ring, l.ring[l.head:])
	copy(ring[copied:], l.ring[:l.head])
	l.ring = ring
	l.head = 0
}
