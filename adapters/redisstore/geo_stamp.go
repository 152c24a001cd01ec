package redisstore

import (
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"time"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/ping"
)

// A geoStamp is one version of an id: a position or a removal. It starts both
// the id's record and the entry in a cell, where the id's text follows it.
type geoStamp struct {
	kind     byte
	at       int64  // Unix milliseconds, stored as a float64 for Lua to compare
	token    uint64 // tells this call from every other, even one with the same time
	lat, lng int32  // in 1e-7 degree
	chars    byte   // the length of the geohash of the entry's cell
}

const (
	geoPosition  = 'P'
	geoRemoval   = 'R'
	geoStampSize = 1 + 8 + 8 + 4 + 4 + 1
)

var errGeoLayout = errors.New("redisstore: a key of the driver index holds foreign data, or ids of another type")

func newGeoStamp(kind byte, p geo.Point, at time.Time) geoStamp {
	return geoStamp{
		kind:  kind,
		at:    ping.Millis(at),
		token: rand.Uint64(),
		lat:   int32(math.Round(p.Lat * 1e7)),
		lng:   int32(math.Round(p.Lng * 1e7)),
	}
}

func (s geoStamp) encode() string {
	b := append(make([]byte, 0, geoStampSize), s.kind)
	b = binary.BigEndian.AppendUint64(b, math.Float64bits(float64(s.at)))
	b = binary.BigEndian.AppendUint64(b, s.token)
	b = binary.BigEndian.AppendUint32(b, uint32(s.lat))
	b = binary.BigEndian.AppendUint32(b, uint32(s.lng))
	return string(append(b, s.chars))
}

// parseGeoStamp reads the stamp that text starts with.
func parseGeoStamp(text string) (geoStamp, error) {
	if len(text) < geoStampSize {
		return geoStamp{}, errGeoLayout
	}
	b := []byte(text[:geoStampSize])
	s := geoStamp{
		kind:  b[0],
		at:    int64(math.Float64frombits(binary.BigEndian.Uint64(b[1:]))),
		token: binary.BigEndian.Uint64(b[9:]),
		lat:   int32(binary.BigEndian.Uint32(b[17:])),
		lng:   int32(binary.BigEndian.Uint32(b[21:])),
		chars: b[25],
	}
	if s.kind != geoPosition && s.kind != geoRemoval || s.chars > MaxGeoCellChars || s.point().Validate() != nil {
		return geoStamp{}, errGeoLayout
	}
	return s, nil
}

func (s geoStamp) point() geo.Point {
	return geo.Point{Lat: float64(s.lat) / 1e7, Lng: float64(s.lng) / 1e7}
}

// cell returns the geohash of the cell that holds the stamp's entry.
func (s geoStamp) cell() string {
	hash, _ := geo.Encode(westOf180(s.point()), MaxGeoCellChars) // a stamp's point is valid
	return hash[:s.chars]
}

// westOf180 writes longitude 180 as -180. Redis would store the first and never find it.
func westOf180(p geo.Point) geo.Point {
	if p.Lng == 180 {
		p.Lng = -180
	}
	return p
}

// A GeoID is a type of id that a [Geo] can store.
type GeoID interface {
	~string | ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

func formatGeoID[ID GeoID](id ID) string {
	switch v := reflect.ValueOf(id); {
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	default:
		return v.String()
	}
}

func parseGeoID[ID GeoID](text string) (id ID, err error) {
	switch v := reflect.ValueOf(&id).Elem(); {
	case v.CanInt():
		var n int64
		n, err = strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(n)
	case v.CanUint():
		var n uint64
		n, err = strconv.ParseUint(text, 10, v.Type().Bits())
		v.SetUint(n)
	default:
		v.SetString(text)
	}
	if err != nil {
		return id, errGeoLayout
	}
	return id, nil
}
