package redisstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/geosearch"
)

// MaxGeoTextBytes is the greatest length, in bytes, of a [Geo]'s name and of an id's text.
const MaxGeoTextBytes = 256

// GeoOptions configure a [Geo]. Zero fields mean the defaults.
type GeoOptions struct {
	// TTL hides a position as soon as its time is more than this long ago by the
	// server's clock, and frees it. By default nothing expires. Every process that
	// writes to one index must use the same TTL.
	TTL time.Duration
	// RememberRemovals is how long after a Remove a late Set is still refused.
	// The default is [geo.DefaultRememberRemovals].
	RememberRemovals time.Duration
	// Replicas, if not nil, serves Get and Search, which then lag as it does. Give
	// it a client of a replica, or a cluster client with ReadOnly set. Writes use
	// the Store's client. Draw maps from such a Geo, and match riders on another
	// of the same name without it.
	Replicas redis.UniversalClient
}

// A Geo is a [geo.Store] on Redis GEO, sharded by geohash region. It is safe for
// concurrent use, by any number of processes, and needs no background work.
//
// Each id has one record, which is the truth, and an entry in the GEO set of its
// cell, which only leads a search to the record. On a cluster no script can
// write both. So a Set adds the new entry, then replaces the record if it is
// newer, which is the atomic step, and then deletes the old entry. Wherever it
// stops, the record's position has an entry, and a leftover entry is ignored.
// A single node takes the same steps in one script.
//
// An id that changes cell leaves its old entry behind for [Options.Timeout], the
// longest that a search may take. So a search never misses an id that would be a
// hit at each position that it held meanwhile, and returns none twice.
type Geo[ID GeoID] struct {
	// To read the code, start with geo_record.go and geo_write.go. Then geo_search.go and
	// geo_circle.go read for package geosearch, geo_nearest.go saves them round trips,
	// geo_cleanup.go deletes what dead writers leave, and geo_split.go spreads hot cells.

	store          *Store
	reader         redis.UniversalClient // the replicas, or else the store's client
	onReplicas     bool
	name           string
	ids            geoIDCodec[ID]
	ttlMillis      int64 // 0 if nothing expires
	rememberMillis int64
	splits         geoSplitCache
	searcher       geosearch.Searcher[ID]
}

// errGeoInvalid marks a bad setting. It matches geo.ErrInvalid, as the errors of the
// in-memory indexes do, and also this package's ErrInvalid.
var errGeoInvalid = fmt.Errorf("%w: %w", ErrInvalid, geo.ErrInvalid)

var _ geo.Store[int64] = (*Geo[int64])(nil)

// NewGeo returns the index of the given name in store. It does no I/O. See [GeoID] for the
// types of id, which include UUIDs.
func NewGeo[ID GeoID](store *Store, name string, opts *GeoOptions) (*Geo[ID], error) {
	o := *cmp.Or(opts, &GeoOptions{})
	switch {
	case store == nil:
		return nil, fmt.Errorf("%w: nil store", errGeoInvalid)
	case name == "" || len(name) > MaxGeoTextBytes:
		return nil, fmt.Errorf("%w: an index's name has 1 to %d bytes", errGeoInvalid, MaxGeoTextBytes)
	case o.TTL < 0 || o.RememberRemovals < 0:
		return nil, fmt.Errorf("%w: negative TTL or RememberRemovals", errGeoInvalid)
	}
	ids, err := newGeoIDCodec[ID]()
	if err != nil {
		return nil, err
	}
	g := &Geo[ID]{
		store:          store,
		reader:         cmp.Or(o.Replicas, store.client),
		onReplicas:     o.Replicas != nil,
		name:           name,
		ids:            ids,
		rememberMillis: max(cmp.Or(o.RememberRemovals, geo.DefaultRememberRemovals).Milliseconds(), 1),
	}
	if o.TTL > 0 {
		g.ttlMillis = max(o.TTL.Milliseconds(), 1)
	}
	return g, nil
}

// The index's keys, which docs/redis.md describes. Those of one cell share a cluster slot.

func (g *Geo[ID]) recordKey(id string) string   { return g.store.key("geo-id", id, g.name) }
func (g *Geo[ID]) pointsKey(cell string) string { return g.store.key("geo", cell, g.name, "points") }
func (g *Geo[ID]) endsKey(cell string) string   { return g.store.key("geo", cell, g.name, "ends") }
func (g *Geo[ID]) splitKey(cell string) string  { return g.store.key("geo", cell, g.name, "split") }
func (g *Geo[ID]) listedKey(cell string) string { return g.store.key("geo", cell, g.name, "listed") }
func (g *Geo[ID]) regionsKey() string           { return g.store.key("geo-regions", g.name) }

func (g *Geo[ID]) abortedKey(id string, token uint64) string {
	return g.store.key("geo-id", id, g.name, "aborted", strconv.FormatUint(token, 16))
}

// Get implements [geo.Store].
func (g *Geo[ID]) Get(ctx context.Context, id ID) (geo.Position, error) {
	idText, idErr := g.ids.format(id)
	if err := cmp.Or(ctx.Err(), idErr); err != nil {
		return geo.Position{}, err
	}
	records, err := g.readRecords(ctx, g.sendAsCall("read a position"), []string{idText})
	if err != nil {
		return geo.Position{}, err
	}
	record := records[0]
	if record.kind != geoPosition {
		return geo.Position{}, geo.ErrNotFound
	}
	return geo.Position{Point: record.point(), At: time.UnixMilli(record.at)}, nil
}

// readRecords returns the record of each id, which is of kind geoAbsent if it has none.
func (g *Geo[ID]) readRecords(ctx context.Context, send geoSender, ids []string) ([]geoRecord, error) {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = g.recordKey(id)
	}
	keysPerCommand := 1 // on a cluster, each record has its own slot
	if _, oneNode := g.reader.(*redis.Client); oneNode {
		keysPerCommand = len(keys)
	}
	groups := slices.Collect(slices.Chunk(keys, keysPerCommand))
	replies := make([]*redis.SliceCmd, len(groups))
	err := g.read(ctx, send, func(ctx context.Context, pipe redis.Pipeliner) {
		for i, group := range groups {
			replies[i] = pipe.MGet(ctx, group...)
		}
	})
	if err != nil {
		return nil, err
	}

	records := make([]geoRecord, 0, len(ids))
	for _, reply := range replies {
		for _, value := range reply.Val() {
			record, err := parseGeoReply(value)
			if err != nil {
				return nil, err
			}
			records = append(records, record)
		}
	}
	return records, nil
}

// read sends the commands that queue adds to a pipeline. They must be plain reads, which a
// cluster client can route to replicas. queue may run again, and after an error it may still
// be running, so the caller must then leave alone whatever it writes.
func (g *Geo[ID]) read(ctx context.Context, send geoSender, queue func(context.Context, redis.Pipeliner)) error {
	return send(ctx, func(ctx context.Context) error {
		pipe := g.reader.Pipeline()
		queue(ctx, pipe)
		_, err := pipe.Exec(ctx)
		return err
	})
}

// A geoSender runs commands, and runs them again while their slot is moving.
type geoSender func(ctx context.Context, commands func(context.Context) error) error

// sendDirectly is the geoSender for use inside a [call].
func sendDirectly(ctx context.Context, commands func(context.Context) error) error {
	return retryResharding(ctx, func() error { return commands(ctx) })
}

// sendAsCall returns a geoSender that makes a [call] each time.
func (g *Geo[ID]) sendAsCall(op string) geoSender {
	return func(ctx context.Context, commands func(context.Context) error) error {
		_, err := call(ctx, g.store, op, func(ctx context.Context) (struct{}, error) {
			return struct{}{}, sendDirectly(ctx, commands)
		})
		return err
	}
}
