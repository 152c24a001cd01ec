package redisstore

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/gathuni/gathuni/geo"
)

// MaxGeoTextBytes is the greatest length, in bytes, of a [Geo]'s name and of a string id.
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
// stops, the record's position has an entry, and a spare entry misleads no one.
// A single node takes the same steps in one script.
//
// An id that changes cell leaves its old entry behind for [Options.Timeout], the
// longest that a search may take. So a search never misses an id that would be a
// hit at each position that it held meanwhile, and returns none twice.
type Geo[ID GeoID] struct {
	store         *Store
	reader        redis.UniversalClient
	onReplicas    bool
	name          string
	ttl, remember int64 // milliseconds
	splits        geoSplits
	reaches       geoReaches
}

// errGeoInvalid marks a bad setting. It matches geo.ErrInvalid, as the errors of the
// in-memory indexes do, and also this package's ErrInvalid.
var errGeoInvalid = fmt.Errorf("%w: %w", ErrInvalid, geo.ErrInvalid)

var _ geo.Store[int64] = (*Geo[int64])(nil)

var (
	//go:embed geo_clock.lua
	geoClockLua string
	//go:embed geo_place.lua
	geoPlaceLua string
	//go:embed geo_list.lua
	geoListLua string
	//go:embed geo_commit.lua
	geoCommitLua string
	//go:embed geo_ping.lua
	geoPingLua string
	//go:embed geo_drop.lua
	geoDropLua string

	geoPlace  = redis.NewScript(geoClockLua + geoPlaceLua + "return place()")
	geoPing   = redis.NewScript(geoClockLua + geoPlaceLua + geoCommitLua + geoPingLua)
	geoList   = redis.NewScript(geoClockLua + geoListLua)
	geoCommit = redis.NewScript(geoClockLua + geoCommitLua + "return commit(KEYS[1], ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4])")
	geoDrop   = redis.NewScript(geoClockLua + geoDropLua)
)

// NewGeo returns the index of the given name in store. It does no I/O.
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
	g := &Geo[ID]{store: store, reader: cmp.Or(o.Replicas, store.client), onReplicas: o.Replicas != nil, name: name}
	g.remember = max(cmp.Or(o.RememberRemovals, geo.DefaultRememberRemovals).Milliseconds(), 1)
	if o.TTL > 0 {
		g.ttl = max(o.TTL.Milliseconds(), 1)
	}
	return g, nil
}

func (g *Geo[ID]) recordKey(id string) string       { return g.store.key("geo-id", id, g.name) }
func (g *Geo[ID]) cellKey(cell, what string) string { return g.store.key("geo", cell, g.name, what) }
func (g *Geo[ID]) regionsKey() string               { return g.store.key("geo-regions", g.name) }

// Set implements [geo.Store]. It takes one round trip on a single node, or two if
// the id changes cell, and three on a cluster. It judges at by the server's
// clock. After an error from Redis the id is at its old place or its new one,
// for Get and Search alike. An id over [MaxGeoTextBytes] bytes is [geo.ErrInvalid].
func (g *Geo[ID]) Set(ctx context.Context, id ID, p geo.Point, at time.Time) error {
	text := formatGeoID(id)
	if err := cmp.Or(ctx.Err(), p.Validate(), checkGeoID(text)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, g.store.timeout)
	defer cancel()
	stamp, err := g.place(ctx, text, newGeoStamp(geoPosition, p, at))
	if err != nil || g.store.oneNode() {
		return err
	}
	_, err = g.commit(ctx, text, stamp)
	if errors.Is(err, geo.ErrStale) {
		g.drop(ctx, stamp.cell(), 0, stamp.encode()+text)
	}
	return err
}

// Remove implements [geo.Store]. A time over [geo.MaxAhead] from the server's
// comes from a wrong clock: it removes any position, and counts as now.
func (g *Geo[ID]) Remove(ctx context.Context, id ID, at time.Time) (bool, error) {
	text := formatGeoID(id)
	if err := cmp.Or(ctx.Err(), checkGeoID(text)); err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, g.store.timeout)
	defer cancel()
	removed, err := g.commit(ctx, text, newGeoStamp(geoRemoval, geo.Point{}, at))
	if errors.Is(err, geo.ErrStale) {
		return false, nil
	}
	return removed, err
}

// Get implements [geo.Store].
func (g *Geo[ID]) Get(ctx context.Context, id ID) (geo.Position, error) {
	text := formatGeoID(id)
	if err := cmp.Or(ctx.Err(), checkGeoID(text)); err != nil {
		return geo.Position{}, err
	}
	records, err := call(ctx, g.store, "read a position", func(ctx context.Context) (found []geoStamp, err error) {
		err = retryResharding(ctx, func() error {
			found, err = g.records(ctx, []string{text})
			return err
		})
		return found, err
	})
	if err != nil {
		return geo.Position{}, err
	}
	if records[0].kind != geoPosition {
		return geo.Position{}, geo.ErrNotFound
	}
	return geo.Position{Point: records[0].point(), At: time.UnixMilli(records[0].at)}, nil
}

func checkGeoID(text string) error {
	if len(text) > MaxGeoTextBytes {
		return fmt.Errorf("%w: an id of %d bytes is over the limit of %d", geo.ErrInvalid, len(text), MaxGeoTextBytes)
	}
	return nil
}

// records returns the stamp in each id's record, or a zero one if it has none.
// Use it inside a [call].
func (g *Geo[ID]) records(ctx context.Context, ids []string) ([]geoStamp, error) {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = g.recordKey(id)
	}
	together := 1 // on a cluster, each record has its own slot
	if _, oneNode := g.reader.(*redis.Client); oneNode {
		together = len(keys)
	}
	pipe := g.reader.Pipeline()
	var cmds []*redis.SliceCmd
	for group := range slices.Chunk(keys, together) {
		cmds = append(cmds, pipe.MGet(ctx, group...))
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	stamps := make([]geoStamp, len(ids))
	for c, cmd := range cmds {
		for i, value := range cmd.Val() {
			if text, ok := value.(string); ok {
				stamp, err := parseGeoStamp(text)
				if err != nil {
					return nil, err
				}
				stamps[c*together+i] = stamp
			}
		}
	}
	return stamps, nil
}

// commit makes stamp the id's record, or returns [geo.ErrStale]. If that replaces
// a position, it drops the position's entry.
func (g *Geo[ID]) commit(ctx context.Context, id string, stamp geoStamp) (replaced bool, err error) {
	reply, err := g.store.eval(ctx, "write position", geoCommit, []string{g.recordKey(id)},
		stamp.encode(), g.ttl, geo.MaxAhead.Milliseconds(), g.remember).Text()
	if errors.Is(err, redis.Nil) {
		return false, geo.ErrStale
	}
	if err != nil || reply == "" {
		return false, err
	}
	err = g.dropReplaced(ctx, id, reply, stamp)
	return err == nil, err
}

// dropReplaced drops the entry of the position with the given encoded stamp.
//
// If the id has moved to another cell, the entry stays for as long as a search may
// take. A search that read the new cell before the move then finds the id in the old.
func (g *Geo[ID]) dropReplaced(ctx context.Context, id, stamp string, by geoStamp) error {
	old, err := parseGeoStamp(stamp)
	if err != nil {
		return err
	}
	var grace time.Duration
	if by.kind == geoPosition && by.cell() != old.cell() {
		grace = g.store.timeout
	}
	g.drop(ctx, old.cell(), grace, stamp+id)
	return nil
}

// drop deletes spare entries from a cell. No answer depends on it, so a failure
// is only logged: a search that meets the entries tries again.
func (g *Geo[ID]) drop(ctx context.Context, cell string, grace time.Duration, entries ...any) {
	keys := []string{g.cellKey(cell, "points"), g.cellKey(cell, "ends")}
	if err := g.store.eval(ctx, "drop old positions", geoDrop, keys, append([]any{grace.Milliseconds()}, entries...)...).Err(); err != nil {
		g.store.logger.WarnContext(ctx, "redisstore: old positions were left in a cell", "index", g.name, "cell", cell, "err", err)
	}
}
