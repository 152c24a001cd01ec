package seal

import (
	"database/sql"
	"database/sql/driver"
	"encoding"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"reflect"
	"slices"
	"time"
)

// The pairs of methods by which a type with unexported fields can be kept.
type (
	binaryMethods interface {
		encoding.BinaryMarshaler
		encoding.BinaryUnmarshaler
	}
	gobMethods interface {
		gob.GobEncoder
		gob.GobDecoder
	}
	textMethods interface {
		encoding.TextMarshaler
		encoding.TextUnmarshaler
	}
	sqlMethods interface {
		driver.Valuer
		sql.Scanner
	}
)

// layoutByMethods builds a layout from t's own marshalling methods, if it has any. Text
// comes late because it may round: a big.Float keeps its precision only as a gob.
func layoutByMethods(t reflect.Type) (layout, bool) {
	switch {
	case hasOwn[binaryMethods](t):
		return bytesLayout("binary "+t.String(), binaryMethods.MarshalBinary, binaryMethods.UnmarshalBinary), true
	case hasOwn[gobMethods](t):
		return bytesLayout("gob "+t.String(), gobMethods.GobEncode, gobMethods.GobDecode), true
	case hasOwn[textMethods](t):
		return bytesLayout("text "+t.String(), textMethods.MarshalText, textMethods.UnmarshalText), true
	case hasOwn[sqlMethods](t):
		return bytesLayout("sql "+t.String(), marshalSQL, unmarshalSQL), true
	}
	return layout{}, false
}

// hasOwn reports whether *t has the methods M, and they cover all of t. A struct of an
// embedded time.Time and an id has the time's methods, which would drop the id. One that
// embeds a pointer or an interface would call them on nil.
func hasOwn[M any](t reflect.Type) bool {
	methods := reflect.TypeFor[M]()
	if !reflect.PointerTo(t).Implements(methods) {
		return false
	}
	if t.Kind() != reflect.Struct {
		return true
	}
	for f := range t.Fields() {
		if !f.Anonymous {
			continue
		}
		if f.Type.Implements(methods) {
			return false
		}
		if reflect.PointerTo(f.Type).Implements(methods) {
			return t.NumField() == 1 && hasOwn[M](f.Type)
		}
	}
	return true
}

// bytesLayout keeps what marshal returns, after its length.
func bytesLayout[M any](shape string, marshal func(M) ([]byte, error), unmarshal func(M, []byte) error) layout {
	return layout{
		shape: shape,
		write: func(b []byte, v reflect.Value) ([]byte, error) {
			data, err := marshal(v.Addr().Interface().(M))
			if err != nil {
				return nil, fmt.Errorf("marshal a %v: %w", v.Type(), err)
			}
			b = binary.AppendUvarint(b, uint64(len(data)))
			return append(b, data...), nil
		},
		read: func(r *reader, v reflect.Value) {
			n := r.length()
			data := slices.Clip(r.unread[:n])
			r.unread = r.unread[n:]
			r.failIf(unmarshal(v.Addr().Interface().(M), data) != nil)
		},
	}
}

// sqlTypes lists the types of a driver.Value. A value is kept as its type's place in
// this list, counted from 1, and then by that type's layout. NULL is no bytes at all.
var sqlTypes = []reflect.Type{
	reflect.TypeFor[int64](), reflect.TypeFor[float64](), reflect.TypeFor[bool](),
	reflect.TypeFor[[]byte](), reflect.TypeFor[string](), reflect.TypeFor[time.Time](),
}

func marshalSQL(m sqlMethods) ([]byte, error) {
	value, err := m.Value()
	if err != nil || value == nil {
		return nil, err
	}
	i := slices.Index(sqlTypes, reflect.TypeOf(value))
	if i < 0 {
		return nil, fmt.Errorf("its Value is a %T, which is not a driver.Value", value)
	}
	l, err := layoutByKind(sqlTypes[i], nil)
	if err != nil {
		return nil, err
	}
	return l.write([]byte{byte(i + 1)}, reflect.ValueOf(value))
}

func unmarshalSQL(m sqlMethods, data []byte) error {
	if len(data) == 0 {
		return m.Scan(nil)
	}
	i := int(data[0]) - 1
	if i < 0 || i >= len(sqlTypes) {
		return fmt.Errorf("unknown type %d", data[0])
	}
	l, err := layoutByKind(sqlTypes[i], nil)
	if err != nil {
		return err
	}
	value := reflect.New(sqlTypes[i]).Elem()
	r := reader{unread: data[1:]}
	l.read(&r, value)
	if r.failed {
		return fmt.Errorf("not a %v", value.Type())
	}
	return m.Scan(value.Interface())
}
