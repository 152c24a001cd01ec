package redisstore_test

import (
	"database/sql"
	"math"
	"net/netip"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/adapters/storetest"
	"github.com/gathuni/gathuni/geo"
)

func geoOf[ID comparable](t *testing.T, b backend) *redisstore.Geo[ID] {
	g, err := redisstore.NewGeo[ID](b.store, "ids", nil)
	require.NoError(t, err)
	return g
}

// A seat has only a binary encoding.
type seat struct{ row, place byte }

func (s seat) MarshalBinary() ([]byte, error) { return []byte{s.row, s.place}, nil }

func (s *seat) UnmarshalBinary(data []byte) error {
	*s = seat{data[0], data[1]}
	return nil
}

// A badge is an integer that also has a text encoding.
type badge int

func (badge) MarshalText() ([]byte, error) { return []byte("badge"), nil }
func (*badge) UnmarshalText([]byte) error  { return nil }

func TestGeoIDTypes(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		id := uuid.MustParse("0190a5c4-7b3d-7e21-8f00-3a7b7d250d0a")
		storetest.GeoIDs(t, geoOf[uuid.UUID](t, b.fresh(t)), id, uuid.Nil, uuid.Max)
		storetest.GeoIDs(t, geoOf[[16]byte](t, b.fresh(t)), [16]byte(id), [16]byte{})
		storetest.GeoIDs(t, geoOf[pgtype.UUID](t, b.fresh(t)), pgtype.UUID{Bytes: id, Valid: true}, pgtype.UUID{Valid: true})
		storetest.GeoIDs(t, geoOf[sql.NullInt64](t, b.fresh(t)), sql.NullInt64{Int64: math.MaxInt64, Valid: true})
		storetest.GeoIDs(t, geoOf[netip.Addr](t, b.fresh(t)), netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("::1"))
		storetest.GeoIDs(t, geoOf[seat](t, b.fresh(t)), seat{'{', '}'}, seat{0, 0xff})
		storetest.GeoIDs(t, geoOf[int8](t, b.fresh(t)), math.MinInt8, math.MaxInt8)
	})
}

// Stored ids must keep their text from one release to the next.
func TestGeoIDText(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		const text = "0190a5c4-7b3d-7e21-8f00-3a7b7d250d0a"
		ctx, id, now := t.Context(), uuid.MustParse(text), time.Now()
		require.NoError(t, geoOf[uuid.UUID](t, b).Set(ctx, id, banani, now))
		require.NoError(t, geoOf[badge](t, b).Set(ctx, 7, banani, now))
		require.NoError(t, geoOf[[2]byte](t, b).Set(ctx, [2]byte{0xab, 1}, banani, now))
		for _, want := range []string{text, "7", "ab01"} {
			_, err := geoOf[string](t, b).Get(ctx, want)
			require.NoError(t, err, want)
		}
		_, err := geoOf[pgtype.UUID](t, b).Get(ctx, pgtype.UUID{Bytes: id, Valid: true})
		require.NoError(t, err)

		_, err = geoOf[[2]byte](t, b).Search(ctx, nil, geo.Query[[2]byte]{Center: banani, Meters: 1, K: 10})
		require.ErrorContains(t, err, "ids of another type")
	})
}

func TestGeoRefusesIDsThatItCannotReadBack(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		_, err := redisstore.NewGeo[struct{ a, b int }](b.store, "ids", nil)
		require.ErrorIs(t, err, geo.ErrInvalid)
		_, err = redisstore.NewGeo[*uuid.UUID](b.store, "ids", nil)
		require.ErrorIs(t, err, geo.ErrInvalid)
		_, err = redisstore.NewGeo[any](b.store, "ids", nil)
		require.ErrorIs(t, err, geo.ErrInvalid)

		ctx, now := t.Context(), time.Now()
		require.ErrorIs(t, geoOf[pgtype.UUID](t, b).Set(ctx, pgtype.UUID{}, banani, now), geo.ErrInvalid, "NULL")
		require.ErrorIs(t, geoOf[time.Time](t, b).Set(ctx, now, banani, now), geo.ErrInvalid, "a monotonic reading is lost")
	})
}
