package bounds_test

import (
	"context"
	"database/sql"
	"encoding/binary"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	_ "modernc.org/sqlite"

	"github.com/gathuni/gathuni/adapters/kafkalog"
	"github.com/gathuni/gathuni/adapters/osmfile"
	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/testkit/bounds"
)

// noDial keeps the clients here from reaching any server.
func noDial(context.Context, string, string) (net.Conn, error) { return nil, net.ErrClosed }

func TestRedis(t *testing.T) {
	bad, client := redisstore.ErrInvalid, redis.NewClient(&redis.Options{Dialer: noDial, ContextTimeoutEnabled: true})
	defer client.Close()
	store, err := redisstore.New(client, nil)
	require.NoError(t, err)
	bounds.Text(t, "MaxPrefixBytes", bad, redisstore.MaxPrefixBytes, func(s string) error { return bounds.Err(redisstore.New(client, &redisstore.Options{Prefix: s})) })
	bounds.Text(t, "MaxLeasesNameBytes", bad, redisstore.MaxLeasesNameBytes, func(s string) error { return bounds.Err(store.Leases(s)) })
	bounds.Text(t, "MaxGeoTextBytes", bad, redisstore.MaxGeoTextBytes, func(s string) error { return bounds.Err(redisstore.NewGeo[int64](store, s, nil)) })
	bounds.Number(t, "MaxCopies", bad, redisstore.MaxCopies, math.MaxInt, func(n int) error {
		return bounds.Err(store.Timelines(&redisstore.TimelinesOptions{Copies: n}))
	})
	bounds.Number(t, "MaxLimitsRoundTrips", bad, redisstore.MaxLimitsRoundTrips, math.MaxInt, func(n int) error {
		return bounds.Err(store.Limits(&redisstore.LimitsOptions{RoundTrips: n}))
	})
}

func TestKafka(t *testing.T) {
	client, err := kgo.NewClient(kgo.Dialer(noDial))
	require.NoError(t, err)
	defer client.Close()
	open := func(o kafkalog.Options) error { return bounds.Err(kafkalog.New(client, &o)) }
	bounds.Text(t, "MaxPrefixBytes", events.ErrInvalid, kafkalog.MaxPrefixBytes, func(s string) error { return open(kafkalog.Options{Prefix: s}) })
	bounds.Number(t, "MaxPartitions", events.ErrInvalid, kafkalog.MaxPartitions, math.MaxInt, func(n int) error { return open(kafkalog.Options{Partitions: n}) })
}

func TestSQL(t *testing.T) {
	bad, ctx := sqlstore.ErrInvalid, t.Context()
	db, err := sql.Open("sqlite", sqlstore.SQLiteDSN(filepath.Join(t.TempDir(), "bounds.db")))
	require.NoError(t, err)
	defer db.Close()
	store, err := sqlstore.New(db, sqlstore.SQLite, nil)
	require.NoError(t, err)
	outbox, err := store.Outbox(ctx)
	require.NoError(t, err)
	bounds.Text(t, "MaxNameBytes", bad, sqlstore.MaxNameBytes, func(s string) error { return bounds.Err(store.Sink(ctx, s)) })

	// Full batches are too slow under the race detector, so TestFullOutboxBatches writes them.
	publish := func(batch []events.Event) error { return outbox.Publish(ctx, batch...) }
	e := events.Event{ID: "1", Topic: "t", Time: time.Unix(1, 0), Data: []byte("1")}
	many := slices.Repeat([]events.Event{e}, 10*sqlstore.MaxOutboxEvents)
	bounds.Try(t, "MaxOutboxEvents", bad, publish, many[:100], many[:sqlstore.MaxOutboxEvents+1], many)
	e.Data = []byte(strings.Repeat("1", events.MaxDataBytes))
	heavy := slices.Repeat([]events.Event{e}, sqlstore.MaxOutboxEvents)
	bounds.Try(t, "MaxOutboxBytes", bad, publish, many[:1], heavy[:sqlstore.MaxOutboxBytes/events.MaxDataBytes+1], heavy)
}

func TestPBFBlockThatClaimsGigabytes(t *testing.T) {
	header := binary.AppendUvarint([]byte("\x0a\x09OSMHeader\x18"), 1<<40)
	path := filepath.Join(t.TempDir(), "map.pbf")
	require.NoError(t, os.WriteFile(path, append(binary.BigEndian.AppendUint32(nil, uint32(len(header))), header...), 0o600))
	_, err := osmfile.Ways(t.Context(), path, nil)
	require.ErrorIs(t, err, osmfile.ErrInvalid)
	require.ErrorContains(t, err, "is over")
}
