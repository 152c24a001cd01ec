package route

import (
	"math"
	"slices"
)

// rankJunctions orders the junctions by nested dissection. A separator, which is a few
// junctions that cut the map in two, such as a river's bridges, takes the highest ranks.
// Each component that remains is then cut likewise. No shortcut ever joins two components,
// so small separators mean few shortcuts and short searches, whatever the speeds.
func rankJunctions(progress *stage, junctions []junction, links []link) ([]int32, error) {
	n := len(junctions)
	bothWays := func(yield func(from, to int32) bool) {
		for _, l := range links {
			a, b := l.ends[0], l.ends[1]
			if a == b {
				continue
			}
			if !yield(a, b) || !yield(b, a) {
				return
			}
		}
	}
	d := dissection{
		progress:   progress,
		junctions:  junctions,
		roads:      newAdjacency(n, bothWays),
		rank:       slices.Repeat([]int32{none}, n),
		nextRank:   int32(n) - 1,
		localIndex: make([]int32, n),
	}
	var thinned int32
	for range thinningRounds {
		d.roads = thin(&d.roads, d.rank, &thinned)
	}
	if err := progress.advance(int(thinned)); err != nil {
		return nil, err
	}
	for v := range int32(n) {
		if err := d.rankComponent(v); err != nil {
			return nil, err
		}
	}
	return d.rank, nil
}

// A dissection is the state of rankJunctions.
type dissection struct {
	progress  *stage
	junctions []junction
	roads     adjacency
	rank      []int32 // by junction; none until it is thinned out or in a separator
	nextRank  int32   // ranks count down

	// The component that is being cut, with its junctions numbered from zero.
	component  adjacency
	localIndex []int32 // by junction; stale for those outside the component

	sortKeys []uint64
	cuts     cutFinder
}

// rankComponent ranks every junction that v reaches without passing a ranked one.
func (d *dissection) rankComponent(v int32) error {
	if d.rank[v] != none {
		return nil
	}
	members := d.loadComponent(v)
	separator, err := d.findSeparator(members)
	if err != nil {
		return err
	}
	for _, i := range separator {
		d.rank[members[i]] = d.nextRank
		d.nextRank--
	}
	if err := d.progress.advance(len(separator)); err != nil {
		return err
	}
	for _, member := range members {
		if err := d.rankComponent(member); err != nil {
			return err
		}
	}
	return nil
}

// loadComponent finds the unranked junctions that v reaches, by breadth-first search. It
// returns them, and sets d.component to the roads between them.
func (d *dissection) loadComponent(v int32) []int32 {
	members := []int32{v}
	d.localIndex[v] = 0
	start := append(d.component.start[:0], 0)
	neighbors := d.component.neighbors[:0]
	for head := 0; head < len(members); head++ {
		for _, w := range d.roads.of(members[head]) {
			if d.rank[w] != none {
				continue
			}
			// A stale index does not lead back to w, so localIndex never needs clearing.
			i := int(d.localIndex[w])
			isMember := i < len(members) && members[i] == w
			if !isMember {
				d.localIndex[w] = int32(len(members))
				members = append(members, w)
			}
			neighbors = append(neighbors, d.localIndex[w])
		}
		start = append(start, int32(len(neighbors)))
	}
	d.component = adjacency{start: start, neighbors: neighbors}
	return members
}

// A bearing is a direction on the map. Its length does not matter.
type bearing struct{ north, east float64 }

// findSeparator returns the local indexes of a separator of d.component, by Schild and
// Sommer's inertial flow. It sorts the junctions along a bearing, and finds the minimum cut
// between the first 30% and the last 30%. Of four bearings it keeps the one whose cut is
// smallest for the size of its smaller side.
func (d *dissection) findSeparator(members []int32) ([]int32, error) {
	n := len(members)
	if n <= 2 {
		return []int32{0}, nil
	}
	terminals := max(1, n*3/10)
	sorted := make([]int32, n)
	var best []int32
	bestScore := math.Inf(1)
	for _, b := range [...]bearing{{1, 0}, {0, 1}, {1, 1}, {1, -1}} {
		d.sortAlong(b, members, sorted)
		cut, sourceSide, err := d.cuts.minCut(d.progress.ctx, &d.component, sorted[:terminals], sorted[n-terminals:])
		if err != nil {
			return nil, err
		}
		smallerSide := min(sourceSide, n-sourceSide-len(cut))
		score := float64(len(cut)) / (float64(smallerSide) + 0.5) // a side may be empty
		if score < bestScore {
			best, bestScore = cut, score
		}
	}
	return best, nil
}

// sortAlong fills sorted with the indexes of members, in their order along a bearing.
//
// Plain integers sort fastest, so each key has the position in its high 32 bits and the
// index in its low 32.
func (d *dissection) sortAlong(b bearing, members, sorted []int32) {
	origin := d.junctions[members[0]].point
	cosLat := math.Cos(origin.Lat * radiansPerDegree)
	keys := d.sortKeys[:0]
	for i, v := range members {
		north := d.junctions[v].point.Lat - origin.Lat
		east := d.junctions[v].point.Lng - origin.Lng
		east -= 360 * math.Round(east/360)            // the short way round
		degrees := b.north*north + b.east*east*cosLat // from -360 to 360
		position := uint64((degrees + 400) * 5e6)     // from 0 to 2³²
		keys = append(keys, position<<32|uint64(i))
	}
	slices.Sort(keys)
	for i, key := range keys {
		sorted[i] = int32(uint32(key))
	}
	d.sortKeys = keys
}
