package geo

import "github.com/google/btree"

// A tombstone is the memory of a Remove. Its times are Unix milliseconds.
type tombstone struct {
	at        int64 // a Set must be newer than this
	expiresAt int64 // when to forget the tombstone, by the index's clock
	serial    uint64
}

// tombstones holds the tombstones of a bounded number of ids.
type tombstones[ID comparable] struct {
	capacity   int
	byID       map[ID]tombstone
	byExpiry   *btree.BTreeG[timeItem[ID]]
	lastSerial uint64
}

func newTombstones[ID comparable](capacity int) tombstones[ID] {
	return tombstones[ID]{
		capacity: capacity,
		byID:     map[ID]tombstone{},
		byExpiry: btree.NewG(btreeDegree, timeItem[ID].less),
	}
}

// add records that id was removed at a time. If there is no room, it forgets the
// tombstone that was to expire first.
func (ts *tombstones[ID]) add(id ID, at, expiresAt int64) {
	if old, ok := ts.byID[id]; ok {
		at = max(at, old.at)
		ts.delete(id)
	} else if len(ts.byID) >= ts.capacity {
		first, _ := ts.byExpiry.Min()
		ts.delete(first.id)
	}
	ts.lastSerial++
	ts.byID[id] = tombstone{at: at, expiresAt: expiresAt, serial: ts.lastSerial}
	ts.byExpiry.ReplaceOrInsert(timeItem[ID]{ms: expiresAt, serial: ts.lastSerial, id: id})
}

// blocks reports whether id has a tombstone that makes a Set at this time stale.
func (ts *tombstones[ID]) blocks(id ID, at, now int64) bool {
	t, ok := ts.byID[id]
	return ok && at <= t.at && now <= t.expiresAt
}

// delete forgets the tombstone of id, if there is one.
func (ts *tombstones[ID]) delete(id ID) {
	if t, ok := ts.byID[id]; ok {
		delete(ts.byID, id)
		ts.byExpiry.Delete(timeItem[ID]{ms: t.expiresAt, serial: t.serial})
	}
}

// deleteOneExpired forgets one expired tombstone, and reports whether there was one.
func (ts *tombstones[ID]) deleteOneExpired(now int64) bool {
	first, ok := ts.byExpiry.Min()
	if !ok || first.ms >= now {
		return false
	}
	ts.delete(first.id)
	return true
}
