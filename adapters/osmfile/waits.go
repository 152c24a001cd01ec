package osmfile

import (
	"cmp"
	"time"

	"github.com/gathuni/gathuni/geo/route"
)

// classRank orders the classes of road by priority at a junction. Any other has rank 0.
var classRank = map[string]uint8{
	"motorway": 6, "motorway_link": 5, "trunk": 5, "trunk_link": 4, "primary": 4, "primary_link": 3,
	"secondary": 3, "secondary_link": 2, "tertiary": 2, "tertiary_link": 1,
	"unclassified": 1, "residential": 1, "road": 1,
}

// nodeWait returns the time lost at a node by its tags, forward and backward.
func (p *Profile) nodeWait(t tags) [2]time.Duration {
	var wait time.Duration
	for key, value := range t {
		wait = max(wait, p.Waits[Tag{key, value}])
	}
	switch cmp.Or(t["traffic_signals:direction"], t["direction"]) {
	case "forward":
		return [2]time.Duration{wait, 0}
	case "backward":
		return [2]time.Duration{0, wait}
	}
	return [2]time.Duration{wait, wait}
}

// waits returns the waits at a road's points from first to last, counted from first.
//
// A driver gives way where three arms, their own included, rank as high as their road. So a
// main road passes a side street freely, the side street waits, and at a crossroads of
// equals everyone does. Traffic on a roundabout or a motorway has priority.
func (table *nodeTable) waits(r *road, first, last int, junctionWait time.Duration) []route.Wait {
	hasPriority := r.roundabout || r.NoStopping
	rank := classRank[r.Class]
	var waits []route.Wait
	for i, index := range r.nodeIndex[first : last+1] {
		n := &table.nodes[index]
		wait := table.rules[n.rule].wait
		if !hasPriority && n.topRanks[2] > rank {
			wait = [2]time.Duration{max(wait[0], junctionWait), max(wait[1], junctionWait)}
		}
		if max(wait[0], wait[1]) > 0 {
			waits = append(waits, route.Wait{Point: i, Forward: wait[0], Backward: wait[1]})
		}
	}
	return waits
}
