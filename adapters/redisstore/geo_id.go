package redisstore

import (
	"database/sql"
	"database/sql/driver"
	"encoding"
	"encoding/hex"
	"fmt"
	"reflect"
	"strconv"

	"github.com/gathuni/gathuni/geo"
)

// A GeoID is a type of id that a [Geo] can store. The first of these that fits the type
// gives an id's text in Redis, and [NewGeo] refuses a type that fits none:
//
//   - A string as it is, and an integer in decimal, whatever methods its type has.
//   - MarshalText with UnmarshalText, as on uuid.UUID and netip.Addr.
//   - MarshalBinary with UnmarshalBinary.
//   - An array of bytes, in hexadecimal.
//   - Value with Scan from database/sql, as on pgtype.UUID.
//
// An id that does not read back equal to itself is [geo.ErrInvalid].
type GeoID interface{ comparable }

// A geoIDCodec turns an id into its text in keys and entries, and back.
type geoIDCodec[ID GeoID] struct {
	encode func(id ID) (string, error)
	decode func(text string) (ID, error)
	// userDefined says that the methods of ID do the work, and so may lose part of an id.
	userDefined bool
}

func (c geoIDCodec[ID]) format(id ID) (string, error) {
	text, err := c.encode(id)
	if err != nil {
		return "", fmt.Errorf("%w: encode an id: %w", geo.ErrInvalid, err)
	}
	if len(text) > MaxGeoTextBytes {
		return "", fmt.Errorf("%w: an id of %d bytes is over the limit of %d", geo.ErrInvalid, len(text), MaxGeoTextBytes)
	}
	if c.userDefined {
		// Otherwise two ids could share a record, or one bad entry fail every search near it.
		back, err := c.parse(text)
		if err != nil || back != id {
			return "", fmt.Errorf("%w: the id %q does not read back equal to itself", geo.ErrInvalid, text)
		}
	}
	return text, nil
}

func (c geoIDCodec[ID]) parse(text string) (ID, error) {
	id, err := c.decode(text)
	if err != nil {
		return id, errGeoLayout
	}
	return id, nil
}

type (
	textID interface {
		encoding.TextMarshaler
		encoding.TextUnmarshaler
	}
	binaryID interface {
		encoding.BinaryMarshaler
		encoding.BinaryUnmarshaler
	}
	sqlID interface {
		driver.Valuer
		sql.Scanner
	}
)

// newGeoIDCodec chooses the encoding of ID, in the order that [GeoID] gives.
func newGeoIDCodec[ID GeoID]() (geoIDCodec[ID], error) {
	idType := reflect.TypeFor[ID]()
	zero := reflect.Zero(idType)
	_, isText := any(new(ID)).(textID)
	_, isBinary := any(new(ID)).(binaryID)
	_, isSQL := any(new(ID)).(sqlID)
	switch {
	case idType.Kind() == reflect.String || zero.CanInt() || zero.CanUint():
		return geoIDCodec[ID]{encode: encodePlainID[ID], decode: decodePlainID[ID]}, nil
	case isText:
		return geoIDCodec[ID]{encode: encodeTextID[ID], decode: decodeTextID[ID], userDefined: true}, nil
	case isBinary:
		return geoIDCodec[ID]{encode: encodeBinaryID[ID], decode: decodeBinaryID[ID], userDefined: true}, nil
	case idType.Kind() == reflect.Array && idType.Elem().Kind() == reflect.Uint8:
		return geoIDCodec[ID]{encode: encodeArrayID[ID], decode: decodeArrayID[ID]}, nil
	case isSQL:
		return geoIDCodec[ID]{encode: encodeSQLID[ID], decode: decodeSQLID[ID], userDefined: true}, nil
	}
	return geoIDCodec[ID]{}, fmt.Errorf("%w: ids of type %v have no encoding; give it MarshalText and UnmarshalText",
		errGeoInvalid, idType)
}

func encodePlainID[ID GeoID](id ID) (string, error) {
	v := reflect.ValueOf(id)
	switch {
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10), nil
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10), nil
	}
	return v.String(), nil
}

func decodePlainID[ID GeoID](text string) (id ID, err error) {
	v := reflect.ValueOf(&id).Elem()
	switch {
	case v.CanInt():
		n, err := strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(n)
		return id, err
	case v.CanUint():
		n, err := strconv.ParseUint(text, 10, v.Type().Bits())
		v.SetUint(n)
		return id, err
	}
	v.SetString(text)
	return id, nil
}

func encodeTextID[ID GeoID](id ID) (string, error) {
	text, err := any(&id).(textID).MarshalText()
	return string(text), err
}

func decodeTextID[ID GeoID](text string) (id ID, err error) {
	err = any(&id).(textID).UnmarshalText([]byte(text))
	return id, err
}

func encodeBinaryID[ID GeoID](id ID) (string, error) {
	data, err := any(&id).(binaryID).MarshalBinary()
	return string(data), err
}

func decodeBinaryID[ID GeoID](text string) (id ID, err error) {
	err = any(&id).(binaryID).UnmarshalBinary([]byte(text))
	return id, err
}

func encodeArrayID[ID GeoID](id ID) (string, error) {
	return hex.EncodeToString(reflect.ValueOf(&id).Elem().Bytes()), nil
}

func decodeArrayID[ID GeoID](text string) (id ID, err error) {
	array := reflect.ValueOf(&id).Elem().Bytes()
	if len(text) != hex.EncodedLen(len(array)) {
		return id, errGeoLayout
	}
	_, err = hex.Decode(array, []byte(text))
	return id, err
}

func encodeSQLID[ID GeoID](id ID) (string, error) {
	value, err := any(&id).(sqlID).Value()
	if err != nil {
		return "", err
	}
	var text sql.NullString // which converts any value to text
	err = text.Scan(value)
	return text.String, err
}

// decodeSQLID tries both forms in which a driver may hand text to a Scanner.
func decodeSQLID[ID GeoID](text string) (id ID, err error) {
	scanner := any(&id).(sqlID)
	err = scanner.Scan(text)
	if err != nil {
		err = scanner.Scan([]byte(text))
	}
	return id, err
}
