package quadtree

import (
	"math"
	"sync"
	"sync/atomic"
)

// A gate keeps queries right although they lock one leaf at a time.
//
// The danger is a point that crosses between leaves during a query. Going from
// a leaf that has been read to one that has not, it would be found twice; going
// the other way, never. So a crossing or an insert draws the next number from a
// counter, and stamps it on its leaves while it holds their locks. Splits and
// merges pass stamps on. A query notes the counter when it begins, and starts
// again if it meets a later stamp. If it meets none, no point crossed into or
// out of any leaf between the start and the moment that leaf was read.
//
// A wide query in heavy traffic could start again for ever. So crossings,
// inserts and removals share the gate's lock, and a query that has been
// disturbed twice takes it alone for its last try. Moves within a leaf, which
// are most moves, and undisturbed queries never touch that lock.
type gate struct {
	sync.RWMutex
	counter         atomic.Uint64
	retries, pauses atomic.Uint64
}

const (
	openTries = 2
	// merged stamps a leaf that has left the tree. It is later than any start.
	merged = math.MaxUint64
)

func (g *gate) next() uint64 { return g.counter.Add(1) }

// read calls try until it returns true, which means that it was not disturbed.
func (g *gate) read(try func(start uint64) bool) {
	for range openTries {
		if try(g.counter.Load()) {
			return
		}
		g.retries.Add(1)
	}
	g.pauses.Add(1)
	g.Lock()
	defer g.Unlock()
	try(g.counter.Load())
}

// undisturbed reports whether n, which is locked, is still a leaf and has seen
// no crossing since start.
func (n *node[ID]) undisturbed(start uint64) bool {
	return n.stamp <= start && n.kids.Load() == nil
}
