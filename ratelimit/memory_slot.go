package ratelimit

import "encoding/binary"

// With many keys, a call spends most of its time waiting for memory. So a slot is
// half a cache line, and a key as short as an IPv4 address lies inside it: finding
// that key and charging it take one cache miss. A longer key lies in the shard's text, and
// its slot holds its hash, which saves reading the text of other keys.

const maxShortKey = 15

// A slot's kind is one of these, or the length of its short key plus one.
const (
	freeSlot = 0
	longKey  = 0xff
)

// A long key's slot holds these in place of the key, at these places.
const (
	hashAt   = 0 // 4 bytes
	offsetAt = 4 // 4 bytes: where the key starts in the shard's text
	lengthAt = 8 // 2 bytes
)

type slot struct {
	state
	data [maxShortKey]byte // a short key, or where to find a long one
	kind uint8
}

// key returns the slot's key, given the text that long keys lie in.
func (e *slot) key(text []byte) []byte {
	if e.kind != longKey {
		return e.data[:e.kind-1]
	}
	offset := binary.LittleEndian.Uint32(e.data[offsetAt:])
	length := binary.LittleEndian.Uint16(e.data[lengthAt:])
	return text[offset:][:length]
}

// mayHold rules out most other keys without reading beyond the slot.
func (e *slot) mayHold(hash uint32, key string) bool {
	if len(key) <= maxShortKey {
		return int(e.kind) == len(key)+1
	}
	return e.kind == longKey && binary.LittleEndian.Uint32(e.data[hashAt:]) == hash
}

// setKey puts key in the slot, and returns text with the key appended if it is long.
func setKey[K string | []byte](e *slot, hash uint32, key K, text []byte) []byte {
	if len(key) <= maxShortKey {
		copy(e.data[:], key)
		e.kind = uint8(len(key) + 1)
		return text
	}
	e.kind = longKey
	binary.LittleEndian.PutUint32(e.data[hashAt:], hash)
	binary.LittleEndian.PutUint32(e.data[offsetAt:], uint32(len(text)))
	binary.LittleEndian.PutUint16(e.data[lengthAt:], uint16(len(key)))
	return append(text, key...)
}
