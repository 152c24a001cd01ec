package geo_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/testkit/geotest"
	"github.com/gathuni/gathuni/internal/testkit/publicdata"
)

func encode(t require.TestingT, p geo.Point, chars int) string {
	hash, err := geo.Encode(p, chars)
	require.NoError(t, err)
	return hash
}

func number(t *testing.T, s string) float64 {
	f, err := strconv.ParseFloat(s, 64)
	require.NoError(t, err)
	return f
}

func TestEncode(t *testing.T) {
	for p, want := range map[geo.Point]string{
		trisha: "wh0r35", jamal: "wh0r37", pt(90, 10): "upzpg",
		pt(90, 180): "zzzzzzzzzzzz", pt(-90, -180): "000000000000",
		pt(0, 0): "s00000000000", pt(-1e-300, -1e-300): "7zzzzzzzzzzz",
	} {
		assert.Equal(t, want, encode(t, p, len(want)))
	}
	for _, chars := range []int{-1, 0, geo.MaxChars + 1} {
		_, err := geo.Encode(trisha, chars)
		assert.ErrorIs(t, err, geo.ErrInvalid)
	}
	_, err := geo.Encode(pt(math.NaN(), 0), 5)
	assert.ErrorIs(t, err, geo.ErrInvalid)
}

func TestEncodeAgreesWithHalving(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, chars := geotest.Points().Draw(t, "p"), rapid.IntRange(1, geo.MaxChars).Draw(t, "chars")
		b, err := geo.Decode(encode(t, p, chars))
		require.NoError(t, err)
		require.True(t, b.Contains(p))
		justOutside := pt(math.Nextafter(b.South, -90), math.Nextafter(b.West, -180))
		for _, p := range []geo.Point{p, pt(b.South, b.West), pt(b.North, b.East), justOutside} {
			require.Equal(t, slowEncode(p, chars), encode(t, p, chars), "%v", p)
		}
	})
}

func TestNeighborsAtTheEdges(t *testing.T) {
	for hash, want := range map[string]string{
		"upzpg": "upzpu upzps upzpe upzpd upzpf",
		"0":     "2 3 1 p r",
		"Z":     "b 8 x w y",
		"x":     "z b 8 2 r q w y",
	} {
		got, err := geo.Neighbors(hash)
		require.NoError(t, err)
		assert.Equal(t, strings.Fields(want), got, hash)
	}
}

func TestBadGeohashes(t *testing.T) {
	for _, hash := range []string{"", "wh0ra", "I", "l", "o", "wh 0", "\u212a", "\xff", "0000000000000"} {
		_, err := geo.Decode(hash)
		assert.ErrorIs(t, err, geo.ErrInvalid, "%q", hash)
		_, err = geo.Neighbors(hash)
		assert.ErrorIs(t, err, geo.ErrInvalid, "%q", hash)
	}
}

func FuzzDecode(f *testing.F) {
	for _, hash := range []string{"wh0r35", "WH0r35", "zzzzzzzzzzzz", "0", "", "a", "\u212a"} {
		f.Add(hash)
	}
	f.Fuzz(func(t *testing.T, hash string) {
		b, err := geo.Decode(hash)
		if err != nil {
			require.ErrorIs(t, err, geo.ErrInvalid)
			return
		}
		require.NoError(t, b.Validate())
		hash = strings.ToLower(hash)
		require.Equal(t, hash, encode(t, b.Center(), len(hash)))
		neighbors, err := geo.Neighbors(hash)
		require.NoError(t, err)
		for _, n := range neighbors {
			back, err := geo.Neighbors(n)
			require.NoError(t, err)
			require.Contains(t, back, hash)
		}
	})
}

func TestEncodeVectors(t *testing.T) {
	rows := publicdata.CSV(t, "vectors/geohash-encode.csv")
	require.Len(t, rows, 4096)
	for _, row := range rows {
		require.Equal(t, row["hash"], encode(t, pt(number(t, row["lat"]), number(t, row["lng"])), geo.MaxChars))
	}
}

func TestDecodeVectors(t *testing.T) {
	rows := publicdata.CSV(t, "vectors/geohash-decode.csv")
	require.Len(t, rows, 4096)
	for _, row := range rows {
		b, err := geo.Decode(row["hash"])
		require.NoError(t, err)
		for column, got := range map[string]float64{"min_lat": b.South, "max_lat": b.North, "min_lng": b.West, "max_lng": b.East} {
			require.InDelta(t, number(t, row[column]), got, 1e-9, "%s of %s", column, row["hash"])
		}
	}
}

func TestNeighborVectors(t *testing.T) {
	rows := publicdata.CSV(t, "vectors/geohash-neighbours.csv")
	require.Len(t, rows, 1000)
	for _, row := range rows {
		var want []string
		for _, direction := range strings.Fields("n ne e se s sw w nw") {
			want = append(want, row[direction])
		}
		got, err := geo.Neighbors(row["hash"])
		require.NoError(t, err)
		require.Equal(t, want, got, row["hash"])
	}
}
