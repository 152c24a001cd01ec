package redisstore_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/geo"
)

// afterCellRead is a client hook that sends a pipeline one command at a time, as a server
// is free to run it, and is called after each read of a cell.
type afterCellRead struct {
	client redis.UniversalClient
	call   func()
}

func (h afterCellRead) DialHook(next redis.DialHook) redis.DialHook          { return next }
func (h afterCellRead) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }

func (h afterCellRead) ProcessPipelineHook(redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		for _, cmd := range cmds {
			if err := h.client.Process(ctx, cmd); err != nil {
				return err
			}
			if cmd.Name() == "geosearch" || cmd.Name() == "zrange" {
				h.call()
			}
		}
		return nil
	}
}

func TestGeoFindsADriverWhoCrossesDuringTheSearch(t *testing.T) {
	// A region's edge runs along longitude 90.3515625.
	west, east := geo.Point{Lat: 23.8, Lng: 90.3515}, geo.Point{Lat: 23.8, Lng: 90.3516}
	eachBackend(t, func(t *testing.T, b backend) {
		for _, ttl := range []time.Duration{0, time.Hour} {
			for _, meters := range []float64{100, math.Inf(1)} {
				b, ctx, now := b.fresh(t), t.Context(), time.Now()
				opts := &redisstore.GeoOptions{TTL: ttl}
				writer := openGeo(t, b.store, opts)
				require.NoError(t, writer.Set(ctx, 1, west, now))
				require.NoError(t, writer.Set(ctx, 2, east, now))

				// Whichever cell is read first, one driver then moves into it from the other.
				swapped := false
				client := b.connect(nil)
				t.Cleanup(func() { _ = client.Close() })
				client.AddHook(afterCellRead{b.client, func() {
					if !swapped {
						swapped = true
						assert.NoError(t, writer.Set(ctx, 1, east, now.Add(time.Second)))
						assert.NoError(t, writer.Set(ctx, 2, west, now.Add(time.Second)))
					}
				}})
				reader := openGeo(t, b.storeOn(t, client), opts)
				hits := findDrivers(t, reader, geo.Query[uint64]{Center: west, Meters: meters, K: math.MaxInt})
				assert.True(t, swapped)
				assert.Len(t, hits, 2, "TTL %v, radius %v", ttl, meters)
			}
		}
	})
}

// endGracePeriods makes the entries that drivers have left behind due for deletion, in an index with no TTL.
func endGracePeriods(t *testing.T, b backend) {
	t.Helper()
	found, err := b.keys("*:ends")
	require.NoError(t, err)
	for _, keys := range found {
		for _, key := range keys {
			for _, entry := range noError(b.client.ZRange(t.Context(), key, 0, -1).Result())(t) {
				require.NoError(t, b.client.ZAdd(t.Context(), key, redis.Z{Member: entry, Score: 1}).Err())
			}
		}
	}
}

func TestGeoFreesTheEntriesThatDriversLeave(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		g, ctx, start := openGeo(t, b.store, nil), t.Context(), time.Now().Add(-time.Hour)
		for ping := range 20 {
			endGracePeriods(t, b)
			p := []geo.Point{banani, chattogram}[ping%2]
			require.NoError(t, g.Set(ctx, 1, p, start.Add(time.Duration(ping)*time.Second)))
		}
		assert.LessOrEqual(t, geoEntries(t, b, "*"), 3, "each departure frees the earlier ones")

		assert.Len(t, findDrivers(t, g, allDrivers), 1)
		assert.Equal(t, 2, geoEntries(t, b, "*"), "a search does not cut a grace period short")
		endGracePeriods(t, b)
		assert.Len(t, findDrivers(t, g, allDrivers), 1)
		assert.Equal(t, 1, geoEntries(t, b, "*"))
		assert.Empty(t, noError(b.keys("*:ends"))(t))
	})
}

func TestGeoFreesAnEntryWhoseRecordIsGone(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		g, ctx, at := openGeo(t, b.store, nil), t.Context(), time.Now().Add(-time.Hour)
		require.NoError(t, g.Set(ctx, 1, banani, at))
		dying := hookedGeo(t, b, func(args []any) error {
			if args[0] == "evalsha" && !writesRecord(args) {
				return errors.New("the process is dead")
			}
			return nil
		})
		require.True(t, noError(dying.Remove(ctx, 1, at))(t))
		require.NoError(t, b.deleteKeys("*{geo-id:*")) // as when RememberRemovals has passed
		require.Equal(t, 1, geoEntries(t, b, "*"))
		for range 2 {
			assert.Empty(t, findDrivers(t, g, allDrivers))
			endGracePeriods(t, b)
		}
		assert.Zero(t, geoEntries(t, b, "*"))
	})
}

func TestGeoBadSettingsAreGeoErrors(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		errs := []error{openGeo(t, b.store, nil).Split(t.Context(), "not a geohash")}
		for _, opts := range []redisstore.GeoOptions{{TTL: -1}, {RememberRemovals: -1}} {
			_, err := redisstore.NewGeo[int](b.store, "drivers", &opts)
			errs = append(errs, err)
		}
		for _, err := range errs {
			assert.ErrorIs(t, err, geo.ErrInvalid, "as from the in-memory indexes")
			assert.ErrorIs(t, err, redisstore.ErrInvalid)
		}
	})
}

func TestGeoKeepsAnEntryThatIsNewerThanTheRecordItRead(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		writer, ctx, at := openGeo(t, b.store, nil), t.Context(), time.Now().Add(-time.Hour)
		for id := range uint64(3) {
			require.NoError(t, writer.Set(ctx, id, banani, at))
		}
		require.NoError(t, b.deleteKeys("*{geo-id:*"))

		// The first circle finds no record, so a second is read. Just before that, a driver pings.
		circles := 0
		reader := hookedGeo(t, b, func(args []any) error {
			if args[0] != "geosearch" && args[0] != "evalsha_ro" {
				return nil
			}
			if circles++; circles != 2 {
				return nil
			}
			return writer.Set(ctx, 1, banani, at.Add(time.Second))
		})
		q := geo.Query[uint64]{Center: banani, Meters: 400, K: 2}
		findDrivers(t, reader, q)
		require.Equal(t, 2, circles)
		endGracePeriods(t, b)
		for range 2 {
			assert.Len(t, findDrivers(t, writer, q), 1)
		}
	})
}

// writesRecord reports whether a command is a script whose first key is an id's record.
func writesRecord(args []any) bool {
	return args[0] == "evalsha" && strings.Contains(fmt.Sprint(args[3]), "{geo-id:")
}

// On a cluster a Set adds its entry before it writes the record. A search that meets the
// entry in between cannot tell whether the writer is slow or dead.
func TestGeoSearchMeetsAnUncommittedEntry(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		if _, cluster := b.client.(*redis.ClusterClient); !cluster {
			return
		}
		for _, dead := range []bool{true, false} {
			b, ctx := b.fresh(t), t.Context()
			g, searched := openGeo(t, b.store, nil), false
			writer := hookedGeo(t, b, func(args []any) error {
				if !writesRecord(args) || searched {
					return nil
				}
				searched = true
				hits, err := g.Search(ctx, nil, allDrivers)
				assert.Empty(t, hits)
				assert.NoError(t, err)
				if dead {
					return errors.New("the process is dead")
				}
				return nil
			})
			err := writer.Set(ctx, 1, banani, time.Now().Add(-time.Hour))
			require.Equal(t, dead, err != nil, "%v", err)

			endGracePeriods(t, b)
			findDrivers(t, g, allDrivers)
			if dead {
				assert.Zero(t, geoEntries(t, b, "*"))
			} else {
				assert.Equal(t, 1, geoEntries(t, b, "*"))
				foundOnlyAt(t, g, banani, chattogram)
			}
		}
	})
}
