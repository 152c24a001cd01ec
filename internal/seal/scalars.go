package seal

import (
	"encoding/binary"
	"math"
	"math/bits"
	"reflect"
	"time"
)

// These write and read the values that have no parts.

func appendBool(b []byte, set bool) []byte {
	if set {
		return append(b, 1)
	}
	return append(b, 0)
}

func writeBool(b []byte, v reflect.Value) ([]byte, error) { return appendBool(b, v.Bool()), nil }

func readBool(r *reader, v reflect.Value) { v.SetBool(r.bool()) }

func writeInt(b []byte, v reflect.Value) ([]byte, error) { return binary.AppendVarint(b, v.Int()), nil }

func readInt(r *reader, v reflect.Value) {
	n := r.int()
	r.failIf(v.OverflowInt(n))
	v.SetInt(n)
}

func writeUint(b []byte, v reflect.Value) ([]byte, error) {
	return binary.AppendUvarint(b, v.Uint()), nil
}

func readUint(r *reader, v reflect.Value) {
	n := r.uint()
	r.failIf(v.OverflowUint(n))
	v.SetUint(n)
}

// writeFloat reverses the bytes. A round number such as 1.5 ends in zero bytes, and
// a varint leaves zeros out only when they come first.
func writeFloat(b []byte, v reflect.Value) ([]byte, error) {
	return binary.AppendUvarint(b, bits.ReverseBytes64(math.Float64bits(v.Float()))), nil
}

func readFloat(r *reader, v reflect.Value) {
	v.SetFloat(math.Float64frombits(bits.ReverseBytes64(r.uint())))
}

func writeString(b []byte, v reflect.Value) ([]byte, error) {
	b = binary.AppendUvarint(b, uint64(v.Len()))
	return append(b, v.String()...), nil
}

func readString(r *reader, v reflect.Value) {
	n := r.length()
	v.SetString(string(r.unread[:n]))
	r.unread = r.unread[n:]
}

func writeTime(b []byte, v reflect.Value) ([]byte, error) {
	t, _ := reflect.TypeAssert[time.Time](v)
	_, offset := t.Zone()
	b = binary.AppendVarint(b, t.Unix())
	b = binary.AppendVarint(b, int64(t.Nanosecond()))
	return binary.AppendVarint(b, int64(offset)), nil
}

func readTime(r *reader, v reflect.Value) {
	seconds := r.int()
	nanos := r.int()
	offset := r.int()
	t := time.Unix(seconds, nanos).UTC()
	if offset != 0 {
		t = t.In(time.FixedZone("", int(offset)))
	}
	*v.Addr().Interface().(*time.Time) = t // v.Set would allocate
}
