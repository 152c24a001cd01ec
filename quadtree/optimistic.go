package quadtree

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gathuni/gathuni/geo"
)

// versions keeps queries right although they lock one leaf at a time. It is optimistic
// concurrency control: a query reads freely, checks for conflicts, and retries on one.
//
// The danger is a point that moves between leaves during a query. Going from a leaf that
// has been read to one that has not, it would be found twice; going the other way, never.
// So such a move, or an insert, takes the next version number and writes it to its leaves
// while it holds their locks. Splits and merges pass versions on. A query notes the latest
// version when it begins, and starts again if it meets a leaf with a later one. If it meets
// none, no point entered or left any leaf between the start and the moment it was read.
//
// A wide query in heavy traffic could retry for ever. So its second attempt opens a journal,
// in which those writers also note their points. It skips the journal's ids in the leaves,
// and at the end considers those of them that it has not found. No writer waits for it.
type versions[ID comparable] struct {
	latest  atomic.Uint64
	retries atomic.Uint64

	numOpen atomic.Int32 // len(open), which spares writers the lock while it is 0
	mu      sync.Mutex   // guards open and the journals in it
	open    []*journal[ID]
}

// A journal holds the points that have entered a leaf since it was opened.
type journal[ID comparable] struct{ moved map[ID]point[ID] }

// mergedVersion marks a leaf that has left the tree. It is later than any query's start.
const mergedVersion = math.MaxUint64

// record returns the version at which p enters a leaf. The caller has locked that leaf,
// and any that p leaves.
func (v *versions[ID]) record(p point[ID]) uint64 {
	if v.numOpen.Load() > 0 {
		v.mu.Lock()
		for _, j := range v.open {
			j.moved[p.id] = p
		}
		v.mu.Unlock()
	}
	return v.latest.Add(1)
}

// An attempt is one try at a query.
type attempt[ID comparable] struct {
	versions     *versions[ID]
	startVersion uint64
	journal      *journal[ID] // nil in a first attempt
}

func (v *versions[ID]) firstAttempt() attempt[ID] { return attempt[ID]{v, v.latest.Load(), nil} }

// secondAttempt calls query with an attempt that cannot fail. The query must walk down from
// the root, and return its hits. Then it must also consider the points of the leaf returned here.
func (v *versions[ID]) secondAttempt(query func(attempt[ID]) []geo.Hit[ID]) *node[ID] {
	v.retries.Add(1)
	j := &journal[ID]{moved: map[ID]point[ID]{}}
	hits := func() []geo.Hit[ID] {
		v.setOpen(j, true)
		defer v.setOpen(j, false) // even if a filter panics
		return query(attempt[ID]{v, v.latest.Load(), j})
	}()
	for _, hit := range hits {
		delete(j.moved, hit.ID) // it was found before it moved
	}
	rest := &node[ID]{corner: rootCell.corner, level: rootCell.level}
	rest.reallocate(len(j.moved))
	for _, p := range j.moved {
		rest.add(p, 0)
	}
	return rest
}

func (v *versions[ID]) setOpen(j *journal[ID], open bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if open {
		v.open = append(v.open, j)
	} else {
		v.open = slices.DeleteFunc(v.open, func(other *journal[ID]) bool { return other == j })
	}
	v.numOpen.Store(int32(len(v.open)))
}

// view returns a locked leaf as the query must see it, or nil if the query must start again.
func (a *attempt[ID]) view(leaf *node[ID]) *node[ID] {
	if leaf.version <= a.startVersion {
		return leaf
	}
	return a.withoutMoved(leaf)
}

func (a *attempt[ID]) withoutMoved(leaf *node[ID]) *node[ID] {
	if a.journal == nil {
		return nil
	}
	still := &node[ID]{corner: leaf.corner, level: leaf.level}
	still.reallocate(len(leaf.points))
	a.versions.mu.Lock()
	defer a.versions.mu.Unlock()
	for _, p := range leaf.points {
		if _, moved := a.journal.moved[p.id]; !moved {
			still.add(p, 0)
		}
	}
	return still
}
