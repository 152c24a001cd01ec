package redisstore

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/gathuni/gathuni/internal/geosearch"
)

// A writer that dies in mid-call leaves an entry that is not its id's position. No answer
// depends on such entries, and the searches that meet them delete them.

const (
	// geoCleanupAge is how old an entry must be for a search to delete it. A younger one
	// most likely belongs to a Set in flight, or is already scheduled for deletion.
	geoCleanupAge = time.Minute
	// geoMaxAborts bounds the round trips that one search spends on aborting Sets.
	geoMaxAborts = 8
	// geoAbortTTL is how long a Set stays aborted: far longer than any can be in flight.
	geoAbortTTL = time.Hour
)

// A geoCleanup is the tidying that one search has found to do.
type geoCleanup struct {
	outdated    map[string][]string // the cells to sweep, each with any entries to drop
	uncommitted []string            // entries that are newer than their id's record
}

// noteCleanup compares an entry with its id's record, which was read after it.
func (g *Geo[ID]) noteCleanup(c *geoCleanup, entry string, current geoRecord) {
	listed, _ := parseGeoRecord(entry) // Candidates has checked it
	if listed.token == current.token {
		return
	}
	cell := listed.cell()
	entries := c.outdated[cell]
	old := time.Since(time.UnixMilli(listed.at)) >= geoCleanupAge
	// A single node writes an entry and its record at once, so no Set is between the two.
	outdated := g.store.oneNode() || current.kind != geoAbsent && current.at >= listed.at
	switch {
	case current.kind == geoAbsent && g.ttlMillis > 0:
		c.outdated[cell] = entries // it has probably expired, which a sweep of the cell can tell
	case old && outdated && len(entries) < geosearch.MaxBatch:
		c.outdated[cell] = append(entries, entry)
	case old && !outdated && len(c.uncommitted) < geoMaxAborts:
		c.uncommitted = append(c.uncommitted, entry)
	}
}

func (g *Geo[ID]) cleanUp(ctx context.Context, c *geoCleanup) {
	for _, entry := range c.uncommitted {
		record, _ := parseGeoRecord(entry)
		if g.abortSet(ctx, entry[geoRecordSize:], record) {
			cell := record.cell()
			c.outdated[cell] = append(c.outdated[cell], entry)
		}
	}
	for cell, entries := range c.outdated {
		g.dropEntries(ctx, cell, g.store.timeout, entries...)
	}
}

// abortSet reports whether the Set of a record is now sure not to commit. Its writer may be
// dead or merely slow. A slow one learns of the abort when it commits, and starts again.
func (g *Geo[ID]) abortSet(ctx context.Context, id string, record geoRecord) bool {
	keys := []string{g.recordKey(id), g.abortedKey(id, record.token)}
	token := binary.BigEndian.AppendUint64(nil, record.token)
	aborted, err := g.store.eval(ctx, "abort a write", geoAbortScript, keys, token, geoAbortTTL.Milliseconds()).Bool()
	if err != nil {
		g.store.logger.WarnContext(ctx, "redisstore: an unfinished write was left in a cell", "index", g.name, "err", err)
	}
	return aborted
}
