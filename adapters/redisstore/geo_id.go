package redisstore

import (
	"fmt"
	"reflect"
	"strconv"

	"github.com/gathuni/gathuni/geo"
)

// A GeoID is a type of id that a [Geo] can store.
type GeoID interface {
	~string | ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// formatGeoID returns id as it appears in keys and entries.
func formatGeoID[ID GeoID](id ID) (string, error) {
	v := reflect.ValueOf(id)
	switch {
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10), nil
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10), nil
	case v.Len() > MaxGeoTextBytes:
		return "", fmt.Errorf("%w: an id of %d bytes is over the limit of %d", geo.ErrInvalid, v.Len(), MaxGeoTextBytes)
	}
	return v.String(), nil
}

func parseGeoID[ID GeoID](text string) (ID, error) {
	var id ID
	v := reflect.ValueOf(&id).Elem()
	switch {
	case v.CanInt():
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || v.OverflowInt(n) {
			return id, errGeoLayout
		}
		v.SetInt(n)
	case v.CanUint():
		n, err := strconv.ParseUint(text, 10, 64)
		if err != nil || v.OverflowUint(n) {
			return id, errGeoLayout
		}
		v.SetUint(n)
	default:
		v.SetString(text)
	}
	return id, nil
}
