package redisstore

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/gathuni/gathuni/internal/geosearch"
)

// A search reads a circle, perhaps a wider one, and then the records of the nearest entries:
// a round trip each. A single node has all those keys, so there one script reads them ahead.
// It decides nothing. If it has read too little, the search goes on in the usual way.

//go:embed geo_nearest.lua
var geoNearestLua string

var geoNearestScript = redis.NewScript(geoNearestLua)

const (
	// geoCrowded is the number of entries at which the script gives up. Lua is slow with
	// long replies, and a script holds up the whole server.
	geoCrowded = 512
	// geoSpareRecords are read beyond K, as Redis rounds positions and may misorder close ones.
	geoSpareRecords = 1
)

// Nearest implements [geosearch.Source] with geo_nearest.lua, where that can run.
func (s *geoSource[ID]) Nearest(ctx context.Context, radii []float64, k int) ([]geosearch.Candidate, float64, error) {
	_, oneNode := s.reader.(*redis.Client)
	if widest := radii[len(radii)-1]; oneNode && k <= geoCrowded/4 && !s.isWide(widest) {
		regions, err := s.regionsWithin(ctx, paddedRadius(widest), false)
		if err != nil {
			return nil, 0, err
		}
		if !slices.ContainsFunc(regions, func(cell string) bool { return s.splits.get(cell) != geoNotSplit }) {
			radius, err := s.readAhead(ctx, regions, radii, k)
			if !errors.Is(err, redis.Nil) {
				return s.candidates, radius, err
			}
		}
	}
	candidates, err := s.Candidates(ctx, radii[0])
	return candidates, radii[0], err
}

// readAhead fills s.candidates and s.records, and returns the radius that it read. It returns
// [redis.Nil] if the script gave up.
func (s *geoSource[ID]) readAhead(ctx context.Context, regions []string, radii []float64, k int) (float64, error) {
	keys := make([]string, 2*len(regions))
	for i, region := range regions {
		keys[i], keys[len(regions)+i] = s.pointsKey(region), s.splitKey(region)
	}
	center, emptyKey := wrap180(s.center), s.recordKey("")
	idAt := strings.IndexByte(emptyKey, '}')
	args := []any{center.Lng, center.Lat, k + geoSpareRecords, geoCrowded, emptyKey[:idAt], emptyKey[idAt:]}
	for _, radius := range radii {
		args = append(args, paddedRadius(radius))
	}
	var reply []any
	err := s.send(ctx, func(ctx context.Context) (err error) {
		reply, err = geoNearestScript.RunRO(ctx, s.reader, keys, args...).Slice()
		return err
	})
	if err != nil {
		return 0, err
	}

	s.records = make(map[string]geoRecord, k+geoSpareRecords)
	for region := range slices.Chunk(reply[1:], 2) {
		entries, records := region[0].([]any), region[1].([]any)
		s.candidates = slices.Grow(s.candidates, len(entries))
		for i, entry := range entries {
			if err := s.addCandidate(entry.(string)); err != nil {
				return 0, err
			}
			if i < len(records) {
				if s.records[entry.(string)], err = parseGeoReply(records[i]); err != nil {
					return 0, err
				}
			}
		}
	}
	return radii[reply[0].(int64)], nil
}

// recordsOf returns the record of each candidate's id, and reads those that it lacks.
func (s *geoSource[ID]) recordsOf(ctx context.Context, batch []geosearch.Candidate) ([]geoRecord, error) {
	records := make([]geoRecord, len(batch))
	var unread []int
	var ids []string
	for i, c := range batch {
		var known bool
		if records[i], known = s.records[c.Entry]; !known {
			unread, ids = append(unread, i), append(ids, c.Entry[geoRecordSize:])
		}
	}
	if len(unread) == 0 {
		return records, nil
	}
	read, err := s.readRecords(ctx, s.send, ids)
	for i, record := range read {
		records[unread[i]] = record
	}
	return records, err
}
