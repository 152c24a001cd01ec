package ratelimit

import "encoding/binary"

// With many keys, a call spends most of its time waiting for memory. So a slot is
// half a cache line, and a key as short as an IPv4 address lies inside it: finding
// that key and charging it wait once. A longer key lies in the shard's text, and
// its slot holds its hash, which saves reading the text of other keys.

const (
	shortKey = 15 // the longest key that fits in a slot

	freeSlot = 0
	longKey  = 0xff
)

type slot struct {
	state
	// name is a short key, or a long one's hash[4], offset[4] and length[2].
	name [shortKey]byte
	// kind is freeSlot, longKey, or a short key's length plus one.
	kind uint8
}

// key returns the slot's key, given the text that long keys lie in.
func (e *slot) key(text []byte) []byte {
	if e.kind != longKey {
		return e.name[:e.kind-1]
	}
	return text[binary.LittleEndian.Uint32(e.name[4:]):][:binary.LittleEndian.Uint16(e.name[8:])]
}

// mayHold rules out most other keys without reading beyond the slot.
func (e *slot) mayHold(hash uint32, key string) bool {
	if len(key) <= shortKey {
		return int(e.kind) == len(key)+1
	}
	return e.kind == longKey && binary.LittleEndian.Uint32(e.name[:]) == hash
}

// setKey names the slot, and returns text with the key appended if it is long.
func setKey[K string | []byte](e *slot, hash uint32, key K, text []byte) []byte {
	if len(key) <= shortKey {
		e.kind = uint8(copy(e.name[:], key) + 1)
		return text
	}
	e.kind = longKey
	binary.LittleEndian.PutUint32(e.name[:], hash)
	binary.LittleEndian.PutUint32(e.name[4:], uint32(len(text)))
	binary.LittleEndian.PutUint16(e.name[8:], uint16(len(key)))
	return append(text, key...)
}
