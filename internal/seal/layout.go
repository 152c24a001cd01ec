package seal

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"time"
)

// A layout writes and reads one type as varints, with no names or tags.
//
// JSON would be longer and slower, and it changes values silently: it
// drops unexported fields and rewrites invalid UTF-8, and a key that comes back
// different skips or repeats rows. A layout is built once, and refuses a type
// that it cannot keep exactly.
type layout struct {
	shape string // describes the type, whatever it is called
	write func(dst []byte, v reflect.Value) ([]byte, error)
	read  func(r *reader, v reflect.Value)
}

// layoutOf builds t's layout. Outer lists the types that enclose t.
//
// A type's own marshalling methods are the second choice. Its fields always come back
// exactly, and its tokens stay valid when it gains a method.
func layoutOf(t reflect.Type, outer []reflect.Type) (layout, error) {
	l, err := layoutByKind(t, outer)
	if err == nil {
		return l, nil
	}
	if l, ok := layoutByMethods(t); ok {
		return l, nil
	}
	return layout{}, err
}

func layoutByKind(t reflect.Type, outer []reflect.Type) (layout, error) {
	if slices.Contains(outer, t) {
		return layout{}, fmt.Errorf("cannot encode %v, which contains itself", t)
	}
	outer = append(outer, t)
	zero, kind := reflect.Zero(t), t.Kind()
	switch {
	case t == reflect.TypeFor[time.Time]():
		return layout{"time", writeTime, readTime}, nil
	case kind == reflect.Bool:
		return layout{"bool", writeBool, readBool}, nil
	case zero.CanInt():
		return layout{kind.String(), writeInt, readInt}, nil
	case zero.CanUint():
		return layout{kind.String(), writeUint, readUint}, nil
	case zero.CanFloat():
		return layout{kind.String(), writeFloat, readFloat}, nil
	case kind == reflect.String:
		return layout{"string", writeString, readString}, nil
	case kind == reflect.Struct:
		return structLayout(t, outer)
	case kind == reflect.Pointer:
		elem, err := layoutOf(t.Elem(), outer)
		return pointerLayout(elem), err
	case kind == reflect.Array:
		elem, err := layoutOf(t.Elem(), outer)
		return layout{fmt.Sprintf("[%d]%s", t.Len(), elem.shape), elem.writeEach, elem.readEach}, err
	case kind == reflect.Slice && t.Elem().Size() > 0:
		elem, err := layoutOf(t.Elem(), outer)
		return sliceLayout(elem), err
	}
	return layout{}, fmt.Errorf("cannot encode the type %v", t)
}

func structLayout(t reflect.Type, outer []reflect.Type) (layout, error) {
	var fields []layout
	var shapes string
	for f := range t.Fields() {
		if !f.IsExported() {
			return layout{}, fmt.Errorf("cannot encode %v, whose field %s is not exported", t, f.Name)
		}
		field, err := layoutOf(f.Type, outer)
		if err != nil {
			return layout{}, err
		}
		fields = append(fields, field)
		shapes += f.Name + " " + field.shape + ";"
	}
	return layout{
		shape: "{" + shapes + "}",
		write: func(b []byte, v reflect.Value) ([]byte, error) {
			for i, field := range fields {
				var err error
				b, err = field.write(b, v.Field(i))
				if err != nil {
					return nil, err
				}
			}
			return b, nil
		},
		read: func(r *reader, v reflect.Value) {
			for i, field := range fields {
				field.read(r, v.Field(i))
			}
		},
	}, nil
}

func pointerLayout(elem layout) layout {
	return layout{
		shape: "*" + elem.shape,
		write: func(b []byte, v reflect.Value) ([]byte, error) {
			b = appendBool(b, !v.IsNil())
			if v.IsNil() {
				return b, nil
			}
			return elem.write(b, v.Elem())
		},
		read: func(r *reader, v reflect.Value) {
			if r.bool() {
				v.Set(reflect.New(v.Type().Elem()))
				elem.read(r, v.Elem())
			}
		},
	}
}

// sliceLayout keeps nil apart from empty, as SQL drivers do.
func sliceLayout(elem layout) layout {
	return layout{
		shape: "[]" + elem.shape,
		write: func(b []byte, v reflect.Value) ([]byte, error) {
			b = appendBool(b, !v.IsNil())
			if v.IsNil() {
				return b, nil
			}
			b = binary.AppendUvarint(b, uint64(v.Len()))
			return elem.writeEach(b, v)
		},
		read: func(r *reader, v reflect.Value) {
			if r.bool() {
				n := r.length()
				v.Set(reflect.MakeSlice(v.Type(), n, n))
				elem.readEach(r, v)
			}
		},
	}
}

func (l layout) writeEach(b []byte, list reflect.Value) ([]byte, error) {
	for i := range list.Len() {
		var err error
		b, err = l.write(b, list.Index(i))
		if err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (l layout) readEach(r *reader, list reflect.Value) {
	for i := range list.Len() {
		l.read(r, list.Index(i))
	}
}
