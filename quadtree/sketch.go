package quadtree

import "encoding/binary"

// The plain way to find a leaf's points in a box, or its point with some id, is to test each
// in turn. A sketch rules out most of them eight at a time, as a Swiss table does: it keeps
// a few bits about each point in bytes, and does arithmetic on eight bytes at once.

// A sketch describes up to 64 points of a leaf, in blocks of eight.
type sketch []block

const (
	blockSize  = 8
	sketchSize = 64 // as many as a mask has bits
)

// A block has seven bits of each kind for each of its points.
type block struct {
	columns, rows [blockSize]uint8 // its place on a grid of 128 by 128 over the leaf
	tags          [blockSize]uint8 // from the hash of its id
}

func tagOf(hash uint64) uint8 { return uint8(hash / shardCount % 128) }

// gridPlace returns the column and row of p in c, or the nearest if p is outside it.
func (c cell) gridPlace(p coord) (column, row uint8) {
	east := (int64(p.x) - int64(c.corner.x)) * 128 >> (c.level % 64)
	north := (int64(p.y) - int64(c.corner.y)) * 128 >> (c.level % 64)
	return uint8(min(max(east, 0), 127)), uint8(min(max(north, 0), 127))
}

// inBox returns a mask with bit i set if point i may be in a box. c is the leaf's cell.
func (s sketch) inBox(c cell, southWest, northEast coord) (mask uint64) {
	west, south := c.gridPlace(southWest)
	east, north := c.gridPlace(northEast)
	columns, rows := newByteRange(west, east), newByteRange(south, north)
	for i := len(s) - 1; i >= 0; i-- {
		mask = mask<<8 | packTopBits(columns.test(&s[i].columns)&rows.test(&s[i].rows))
	}
	return mask
}

// withTag returns a mask with bit i set if point i has the tag.
func (s sketch) withTag(tag uint8) (mask uint64) {
	tags := newByteRange(tag, tag)
	for i := len(s) - 1; i >= 0; i-- {
		mask = mask<<8 | packTopBits(tags.test(&s[i].tags))
	}
	return mask
}

// A byteRange tests eight numbers below 128 at once.
//
// Adding 128 - low to a byte sets its top bit if it was at least low, and subtracting it from
// 128 + high leaves that bit set if it was at most high. Neither carries into the next byte.
// For the range 20 to 50, the bytes 10, 30 and 60 give 118, 138 and 168, and then 168, 148
// and 118. Only 30 has both at 128 or more.
type byteRange struct{ add, subtractFrom uint64 }

const eachByte = 0x0101010101010101

func newByteRange(low, high uint8) byteRange {
	return byteRange{uint64(128-low) * eachByte, uint64(128+high) * eachByte}
}

// test returns a word in which each byte's top bit says whether it is in the range.
func (r byteRange) test(bytes *[blockSize]uint8) uint64 {
	word := binary.LittleEndian.Uint64(bytes[:])
	return (word + r.add) & (r.subtractFrom - word)
}

// packTopBits gathers the top bits of eight bytes into one. The product adds copies of the
// word, shifted so that each of those bits lands in its own place in the highest byte.
func packTopBits(word uint64) uint64 { return word & (128 * eachByte) * 0x0002040810204081 >> 56 }
