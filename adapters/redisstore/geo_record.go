package redisstore

import (
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/ping"
)

// A geoRecord is one state of an id: a position or a tombstone. The id's own key holds its
// latest. An entry in a cell is a copy of a position's record, followed by the id's text.
type geoRecord struct {
	kind      byte
	at        int64  // Unix milliseconds, stored as a float64 for Lua to compare
	token     uint64 // tells this call from every other, even one with the same time
	lat, lng  int32  // in steps of 1e-7 degree
	cellChars byte   // the length of the geohash of the entry's cell
}

// The kinds of record.
const (
	geoAbsent    = 0 // the id has no record
	geoPosition  = 'P'
	geoTombstone = 'R'
)

const geoRecordSize = 1 + 8 + 8 + 4 + 4 + 1

var errGeoLayout = errors.New("redisstore: a key of the driver index holds foreign data, or ids of another type")

func newGeoRecord(kind byte, p geo.Point, at time.Time) geoRecord {
	return geoRecord{kind: kind, at: ping.Millis(at), token: rand.Uint64(), lat: ping.Steps(p.Lat), lng: ping.Steps(p.Lng)}
}

func (r geoRecord) encode() string {
	b := make([]byte, 0, geoRecordSize)
	b = append(b, r.kind)
	b = binary.BigEndian.AppendUint64(b, math.Float64bits(float64(r.at)))
	b = binary.BigEndian.AppendUint64(b, r.token)
	b = binary.BigEndian.AppendUint32(b, uint32(r.lat))
	b = binary.BigEndian.AppendUint32(b, uint32(r.lng))
	b = append(b, r.cellChars)
	return string(b)
}

// parseGeoRecord reads the record that text starts with.
func parseGeoRecord(text string) (geoRecord, error) {
	if len(text) < geoRecordSize {
		return geoRecord{}, errGeoLayout
	}
	b := []byte(text[:geoRecordSize])
	r := geoRecord{
		kind:      b[0],
		at:        int64(math.Float64frombits(binary.BigEndian.Uint64(b[1:]))),
		token:     binary.BigEndian.Uint64(b[9:]),
		lat:       int32(binary.BigEndian.Uint32(b[17:])),
		lng:       int32(binary.BigEndian.Uint32(b[21:])),
		cellChars: b[25],
	}
	knownKind := r.kind == geoPosition || r.kind == geoTombstone
	if !knownKind || r.cellChars > MaxGeoCellChars || r.point().Validate() != nil {
		return geoRecord{}, errGeoLayout
	}
	return r, nil
}

// parseGeoReply reads one value of an MGET of records, which is nil for an absent one.
func parseGeoReply(value any) (geoRecord, error) {
	if text, exists := value.(string); exists {
		return parseGeoRecord(text)
	}
	return geoRecord{}, nil
}

func (r geoRecord) point() geo.Point {
	return geo.Point{Lat: ping.Degrees(r.lat), Lng: ping.Degrees(r.lng)}
}

// cell returns the geohash of the cell that holds the record's entry.
func (r geoRecord) cell() string {
	hash, _ := geo.Encode(wrap180(r.point()), MaxGeoCellChars) // a record's point is valid
	return hash[:r.cellChars]
}

// wrap180 writes longitude 180 as -180. Redis would store the first and never find it.
func wrap180(p geo.Point) geo.Point {
	if p.Lng == 180 {
		p.Lng = -180
	}
	return p
}
