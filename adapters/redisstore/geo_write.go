package redisstore

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/gathuni/gathuni/geo"
)

var (
	//go:embed geo_common.lua
	geoCommonLua string
	//go:embed geo_add_entry.lua
	geoAddEntryLua string
	//go:embed geo_commit.lua
	geoCommitLua string
	//go:embed geo_set.lua
	geoSetLua string
	//go:embed geo_drop.lua
	geoDropLua string
	//go:embed geo_abort.lua
	geoAbortLua string
	//go:embed geo_list_region.lua
	geoListRegionLua string

	geoAddEntryScript = redis.NewScript(geoCommonLua + geoAddEntryLua + "return addEntry()")
	geoCommitScript   = redis.NewScript(geoCommonLua + geoCommitLua +
		"if redis.call('EXISTS', KEYS[2]) == 1 then return 'aborted' end\n" +
		"return commit(KEYS[1], ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4])")
	geoSetScript        = redis.NewScript(geoCommonLua + geoAddEntryLua + geoCommitLua + geoSetLua)
	geoDropScript       = redis.NewScript(geoCommonLua + geoDropLua)
	geoAbortScript      = redis.NewScript(geoCommonLua + geoAbortLua)
	geoListRegionScript = redis.NewScript(geoCommonLua + geoListRegionLua)
)

// errGeoAborted means that a search took a Set for dead: see geo_cleanup.go.
var errGeoAborted = errors.New("redisstore: the write was aborted")

const (
	// geoMaxLat is just inside the ±85.05112878 that Redis GEO accepts. An entry
	// nearer a pole is indexed at this latitude; its record keeps the true position.
	geoMaxLat = 85
	// geoRelistInterval is how often a cell in use renews its region's place in the
	// list of occupied regions, which wide searches read.
	geoRelistInterval = 30 * time.Second
)

// Set implements [geo.Store]. It takes one round trip on a single node, or two if
// the id changes cell, and three on a cluster. It judges at by the server's
// clock. After an error from Redis the id is at its old place or its new one,
// for Get and Search alike. An id over [MaxGeoTextBytes] bytes is [geo.ErrInvalid].
func (g *Geo[ID]) Set(ctx context.Context, id ID, p geo.Point, at time.Time) error {
	idText, idErr := g.ids.format(id)
	if err := cmp.Or(ctx.Err(), p.Validate(), idErr); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, g.store.timeout)
	defer cancel()

	for {
		record, err := g.addEntry(ctx, idText, newGeoRecord(geoPosition, p, at))
		if err != nil || g.store.oneNode() {
			return err
		}
		_, err = g.commit(ctx, idText, record)
		if errors.Is(err, errGeoAborted) {
			continue
		}
		if errors.Is(err, geo.ErrStale) {
			g.dropEntries(ctx, record.cell(), 0, record.encode()+idText)
		}
		return err
	}
}

// Remove implements [geo.Store]. A time over [geo.MaxAhead] from the server's
// comes from a wrong clock: it removes any position, and counts as now.
func (g *Geo[ID]) Remove(ctx context.Context, id ID, at time.Time) (bool, error) {
	idText, idErr := g.ids.format(id)
	if err := cmp.Or(ctx.Err(), idErr); err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, g.store.timeout)
	defer cancel()

	removed, err := g.commit(ctx, idText, newGeoRecord(geoTombstone, geo.Point{}, at))
	if errors.Is(err, geo.ErrStale) {
		return false, nil
	}
	return removed, err
}

// addEntry adds an entry to the largest cell around the record that is not split, and
// returns the record with that cell's length. On a single node the same script goes on to
// commit the record, which completes a Set.
func (g *Geo[ID]) addEntry(ctx context.Context, id string, record geoRecord) (geoRecord, error) {
	var listedFor time.Duration
	record.cellChars = GeoRegionChars
	for record.cellChars <= MaxGeoCellChars {
		cell := record.cell()
		if g.splits.get(cell) != geoNotSplit {
			record.cellChars++
			continue
		}
		reply, err := g.tryAddEntry(ctx, cell, id, record, listedFor)
		if err != nil {
			return record, err
		}
		switch reply {
		case "added":
			return record, nil
		case "stale":
			return record, geo.ErrStale
		case "future":
			return record, geo.ErrFuture
		case "split":
			g.splits.put(cell, geoSplitWithEntries)
			record.cellChars++
		case "unlisted":
			if err := g.listRegion(ctx, cell[:GeoRegionChars]); err != nil {
				return record, err
			}
			listedFor = geoRelistInterval
		default:
			return record, g.dropReplaced(ctx, id, reply, record)
		}
	}
	return record, errGeoLayout // the smallest cells cannot be split
}

// tryAddEntry runs geo_add_entry.lua on a cell, or geo_set.lua on a single node.
func (g *Geo[ID]) tryAddEntry(
	ctx context.Context, cell, id string, record geoRecord, listedFor time.Duration,
) (string, error) {
	p := wrap180(record.point())
	encoded := record.encode()
	script := geoAddEntryScript
	keys := []string{g.pointsKey(cell), g.endsKey(cell), g.splitKey(cell), g.listedKey(cell)}
	args := []any{
		encoded + id, p.Lng, min(max(p.Lat, -geoMaxLat), geoMaxLat),
		record.at, g.ttlMillis, geo.MaxAhead.Milliseconds(), listedFor.Milliseconds(),
	}
	if g.store.oneNode() {
		script = geoSetScript
		keys = append(keys, g.recordKey(id))
		args = append(args, encoded)
	}
	return g.store.eval(ctx, "place position", script, keys, args...).Text()
}

// listRegion marks a region as occupied. The mark outlasts any entry that is added before
// its next renewal.
func (g *Geo[ID]) listRegion(ctx context.Context, region string) error {
	ttl := g.ttlMillis
	if ttl > 0 {
		ttl += (geo.MaxAhead + geoRelistInterval + g.store.timeout).Milliseconds()
	}
	return g.store.eval(ctx, "list region", geoListRegionScript, []string{g.regionsKey()}, region, ttl).Err()
}

// commit stores the id's record, or returns [geo.ErrStale] or errGeoAborted. If that
// replaces a position, it drops the position's entry.
func (g *Geo[ID]) commit(ctx context.Context, id string, record geoRecord) (replacedPosition bool, err error) {
	keys := []string{g.recordKey(id), g.abortedKey(id, record.token)}
	replaced, err := g.store.eval(ctx, "write position", geoCommitScript, keys,
		record.encode(), g.ttlMillis, geo.MaxAhead.Milliseconds(), g.rememberMillis).Text()
	if errors.Is(err, redis.Nil) {
		return false, geo.ErrStale
	}
	if replaced == "aborted" {
		return false, errGeoAborted
	}
	if err != nil || replaced == "" {
		return false, err
	}
	if err := g.dropReplaced(ctx, id, replaced, record); err != nil {
		return false, err
	}
	return true, nil
}

// dropReplaced drops the entry of a position, given as an encoded record, that a newer
// record has replaced.
//
// If the id has moved to another cell, the entry stays for as long as a search may take.
// A search that read the new cell before the move then finds the id in the old one.
func (g *Geo[ID]) dropReplaced(ctx context.Context, id, replaced string, newer geoRecord) error {
	old, err := parseGeoRecord(replaced)
	if err != nil {
		return err
	}
	var grace time.Duration
	if newer.kind == geoPosition && newer.cell() != old.cell() {
		grace = g.store.timeout
	}
	g.dropEntries(ctx, old.cell(), grace, replaced+id)
	return nil
}

// dropEntries deletes outdated entries from a cell once a grace period has passed. No answer
// depends on it, so a failure is only logged: a search that meets the entries tries again.
func (g *Geo[ID]) dropEntries(ctx context.Context, cell string, grace time.Duration, entries ...string) {
	args := []any{grace.Milliseconds()}
	for _, entry := range entries {
		args = append(args, entry)
	}
	keys := []string{g.pointsKey(cell), g.endsKey(cell)}
	if err := g.store.eval(ctx, "drop old positions", geoDropScript, keys, args...).Err(); err != nil {
		g.store.logger.WarnContext(ctx, "redisstore: old positions were left in a cell",
			"index", g.name, "cell", cell, "err", err)
	}
}
