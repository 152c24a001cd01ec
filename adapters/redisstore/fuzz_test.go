package redisstore

import (
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/timeline"
)

func FuzzPackedTimeline(f *testing.F) {
	f.Add([]byte("short"), int64(0), uint8(1))
	f.Add(slices.Concat(packWord(1), packWord(2^signBit), packWord(3), packIDs([]int64{5, 9, 1 << 60})), int64(10), uint8(20))
	f.Fuzz(func(t *testing.T, reply []byte, before int64, n uint8) {
		span := timeline.Span{Before: before, N: int(n)}
		raw := packedWindow(reply).unpack(span)
		require.Equal(t, len(reply) >= 8*windowWords, raw.Ready)
		require.LessOrEqual(t, len(raw.IDs), span.N)

		// The same bytes, taken as ids and packed, must come back newest first.
		var ids, want []int64
		for ; len(reply) >= 8; reply = reply[8:] {
			ids = append(ids, int64(binary.BigEndian.Uint64(reply)))
		}
		for _, id := range slices.Backward(slices.Sorted(slices.Values(ids))) {
			if id > 0 && (before == 0 || id < before) && len(want) < span.N && !slices.Contains(want, id) {
				want = append(want, id)
			}
		}
		got := packedWindow(slices.Concat(packWord(0), packWord(before^signBit), packWord(0), packIDs(ids))).unpack(span)
		require.True(t, slices.Equal(want, got.IDs), "got %v, want %v", got.IDs, want)
		require.Equal(t, before, got.Version)
	})
}

func FuzzGeoRecord(f *testing.F) {
	f.Add(newGeoRecord(geoPosition, geo.Point{Lat: 23.79, Lng: 180}, time.Unix(1e9, 0)).encode())
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parseGeoRecord(text)
		if err != nil {
			require.ErrorIs(t, err, errGeoLayout)
			return
		}
		require.NoError(t, s.point().Validate())
		require.Len(t, s.cell(), int(s.cellChars))
	})
}
