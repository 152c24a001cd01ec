package osmfile

import (
	"encoding/binary"
	"errors"
	"iter"
)

var errProtobuf = errors.New("malformed protocol buffer")

// A protobuf reads protocol buffer messages. After malformed input it yields nothing
// more and keeps the error, so a caller checks once, at the end.
//
// PBF is decoded here because the usual package, paulmach/osm/osmpbf, links the
// C zlib whenever cgo is enabled, and panics in its own goroutines on some input.
type protobuf struct{ err error }

// A field is the value of one field of a message: a varint, or the bytes of any other type.
type field struct {
	varint uint64
	bytes  []byte
}

// A field starts with a key, whose low three bits are one of these wire types and whose
// other bits are the field's number.
const (
	wireVarint  = 0
	wireFixed64 = 1
	wireBytes   = 2
	wireFixed32 = 5
)

// fields yields the number and value of each field of a message.
func (pb *protobuf) fields(msg []byte) iter.Seq2[uint64, field] {
	return func(yield func(uint64, field) bool) {
		for len(msg) > 0 && pb.err == nil {
			key := pb.takeVarint(&msg)
			number, wireType := key/8, key%8
			var f field
			var size uint64
			switch wireType {
			case wireVarint:
				f.varint = pb.takeVarint(&msg)
			case wireFixed64:
				size = 8
			case wireBytes:
				size = pb.takeVarint(&msg)
			case wireFixed32:
				size = 4
			default:
				pb.err = errProtobuf
			}
			if pb.err != nil || size > uint64(len(msg)) {
				pb.err = errProtobuf
				return
			}
			f.bytes = msg[:size]
			msg = msg[size:]
			if !yield(number, f) {
				return
			}
		}
	}
}

// firstFields returns the fields of a message that are numbered up to 10, by their number.
func (pb *protobuf) firstFields(msg []byte) (byNumber [11]field) {
	for number, f := range pb.fields(msg) {
		if number < uint64(len(byNumber)) {
			byNumber[number] = f
		}
	}
	return byNumber
}

// takeVarint removes one number from the front of b.
func (pb *protobuf) takeVarint(b *[]byte) uint64 {
	n, size := binary.Uvarint(*b)
	if size <= 0 {
		pb.err = errProtobuf
		*b = nil
		return 0
	}
	*b = (*b)[size:]
	return n
}

// takeSigned removes one zigzag-coded number from the front of b.
func (pb *protobuf) takeSigned(b *[]byte) int64 { return unzigzag(pb.takeVarint(b)) }

// unzigzag decodes a signed number. The codes 0, 1, 2, 3, 4 stand for 0, -1, 1, -2, 2: the
// low bit says whether to flip the others.
func unzigzag(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }
