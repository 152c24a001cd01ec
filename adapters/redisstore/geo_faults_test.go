package redisstore_test

import (
	"errors"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/testkit/faultproxy"
)

// foundOnlyAt checks that Get and every search agree on where the one driver is.
func foundOnlyAt(t *testing.T, g geo.Store[uint64], here, notHere geo.Point) {
	t.Helper()
	pos, err := g.Get(t.Context(), 1)
	require.NoError(t, err)
	assert.Equal(t, here, pos.Point)
	assert.Equal(t, []geo.Hit[uint64]{{ID: 1, Point: here, Meters: geo.Distance(banani, here)}}, findDrivers(t, g, allDrivers))
	assert.Len(t, findDrivers(t, g, geo.Query[uint64]{Center: here, Meters: 100, K: 5}), 1)
	assert.Empty(t, findDrivers(t, g, geo.Query[uint64]{Center: notHere, Meters: 100, K: 5}))
}

func TestGeoWriterDiesWhileCrossing(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		// Entering an empty region takes five scripts: place, list, place, commit and drop.
		// A single node commits in the third.
		committed := 3
		if _, cluster := b.client.(*redis.ClusterClient); cluster {
			committed = 4
		}
		for steps := range 6 {
			b, ctx, now := b.fresh(t), t.Context(), time.Now().Add(-time.Hour)
			g, left := openGeo(t, b.store, nil), steps
			require.NoError(t, g.Set(ctx, 1, banani, now))
			dying := hookedGeo(t, b, func(args []any) error {
				if args[0] == "evalsha" {
					if left--; left < 0 {
						return errors.New("the process is dead")
					}
				}
				return nil
			})
			err := dying.Set(ctx, 1, chattogram, now.Add(time.Second))
			if steps < committed {
				require.Error(t, err)
				foundOnlyAt(t, g, banani, chattogram)
				require.NoError(t, g.Set(ctx, 1, chattogram, now.Add(time.Second)))
			} else {
				require.NoError(t, err)
			}
			foundOnlyAt(t, g, chattogram, banani)
			assert.Equal(t, 1, geoLastingEntries(t, b, "*"), "searches tidy what %d steps left", steps)
		}
	})
}

func TestGeoLostReplies(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		for _, key := range []string{":split", "{geo-regions:", "{geo-id:", "{geo:wh0r}:drivers:ends"} {
			b, ctx, now := b.fresh(t), t.Context(), time.Now()
			f := b.faulty(t)
			g := openGeo(t, f.store, nil)
			require.NoError(t, g.Set(ctx, 1, banani, now))
			require.NoError(t, g.Set(ctx, 1, banani, now.Add(time.Millisecond)))

			f.loseReply(key)
			require.NoError(t, g.Set(ctx, 1, chattogram, now.Add(time.Second)), "a resent ping is not stale")
			require.Positive(t, f.lost(), key)
			f.each((*faultproxy.Proxy).Heal)
			assert.Equal(t, 1, geoLastingEntries(t, b, "*"))
			foundOnlyAt(t, g, chattogram, banani)

			lost := f.lost()
			f.loseReply("{geo-id:")
			removed, err := g.Remove(ctx, 1, now.Add(time.Second))
			require.NoError(t, err)
			assert.True(t, removed, "a resent removal still reports that it removed")
			assert.Greater(t, f.lost(), lost)
			assert.Zero(t, geoLastingEntries(t, b, "*"))
		}
	})
}

func TestGeoNextPingHealsEviction(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		g, now := openGeo(t, b.store, nil), time.Now()
		require.NoError(t, g.Set(t.Context(), 1, banani, now))
		for _, keys := range []string{"*:points", "*{geo-id:*", "*"} {
			require.NoError(t, b.deleteKeys(keys))
			assert.Empty(t, findDrivers(t, g, allDrivers))
			now = now.Add(time.Second)
			require.NoError(t, g.Set(t.Context(), 1, banani, now))
			foundOnlyAt(t, g, banani, chattogram)
		}
	})
}
