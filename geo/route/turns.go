package route

import (
	"fmt"
	"slices"
)

// turnRules holds every rule about turns as a [Restriction]. Besides those of the ways:
//
//   - A barrier at b, reached from a, is "only a, b, a": the one way on is back.
//   - A node b in mid-street, reached from a, is "no a, b, a".
//
// A U-turn gains a route nothing, unless it comes back to a restricted junction from
// another side, or changes between two ways that are drawn on the same nodes. So the second
// rule is needed only on the streets around those places, as far as the next side road or
// dead end, where a car may turn round.
type turnRules struct {
	roads     *roads
	junctions []junction
	arms      *adjacency

	restrictions []Restriction
	startingWith map[[2]int64][]int32 // indexes of restrictions, by their first two nodes
}

func newTurnRules(r *roads, junctions []junction, arms *adjacency, ways []Way) (*turnRules, error) {
	t := &turnRules{roads: r, junctions: junctions, arms: arms, startingWith: map[[2]int64][]int32{}}
	for i := range ways {
		for _, restriction := range ways[i].Restrictions {
			t.add(restriction)
		}
	}
	var restricted []int32
	for j := range int32(len(junctions)) {
		if junctions[j].restricted || t.hasOverlappingArms(j) {
			junctions[j].restricted = true
			restricted = append(restricted, j)
		}
		if junctions[j].barrier {
			for _, arm := range arms.of(j) {
				t.add(Restriction{Nodes: t.uTurn(directedLink(arm)), Only: true})
			}
		}
	}
	t.banUTurnsAround(restricted)

	passing := map[int64]int{} // by node
	for _, restriction := range t.restrictions {
		for _, node := range restriction.via() {
			passing[node]++
			if passing[node] > MaxRestrictionsAtNode {
				return nil, fmt.Errorf("%w: over %d restrictions pass node %d", ErrInvalid, MaxRestrictionsAtNode, node)
			}
		}
	}
	return t, nil
}

// via returns the nodes at which a restriction limits the choice of road.
func (r Restriction) via() []int64 { return r.Nodes[1 : len(r.Nodes)-1] }

func (t *turnRules) add(r Restriction) {
	first := [2]int64{r.Nodes[0], r.Nodes[1]}
	t.startingWith[first] = append(t.startingWith[first], int32(len(t.restrictions)))
	t.restrictions = append(t.restrictions, r)
}

// uTurn returns the nodes of coming in along an arm and going back out along it.
func (t *turnRules) uTurn(arm directedLink) []int64 {
	at, next := t.roads.firstNodes(arm)
	return []int64{next, at, next}
}

// hasOverlappingArms reports whether two arms of a junction lead to the same next node.
func (t *turnRules) hasOverlappingArms(j int32) bool {
	nodes := make([]int64, 0, 8)
	for _, arm := range t.arms.of(j) {
		_, next := t.roads.firstNodes(directedLink(arm))
		nodes = append(nodes, next)
	}
	slices.Sort(nodes)
	return len(slices.Compact(nodes)) < len(nodes)
}

// banUTurnsAround bans U-turns at the nodes in mid-street that lead from the given
// junctions, and marks those nodes as restricted too.
func (t *turnRules) banUTurnsAround(pending []int32) {
	for len(pending) > 0 {
		j := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		var banned []int64 // the next nodes of the arms that have their ban
		for _, a := range t.arms.of(j) {
			arm := directedLink(a)
			l := &t.roads.links[arm.link()]
			_, next := t.roads.firstNodes(arm)
			if !slices.Contains(banned, next) && t.inMidStreet(j, l.local) {
				t.add(Restriction{Nodes: t.uTurn(arm)})
				banned = append(banned, next)
			}
			// Ways that overlap have marked their junctions already, so a one-way link is no way back.
			_, far := l.endsInDirection(arm.dir())
			twoWay := t.roads.isOpen(arm) && t.roads.isOpen(arm.reversed())
			if twoWay && !t.junctions[far].restricted && t.inMidStreet(far, l.local) {
				t.junctions[far].restricted = true
				pending = append(pending, far)
			}
		}
	}
}

// inMidStreet reports whether a driver sees neither a side road nor a dead end
// at junction j. For a driver on a public road, a local road is no side road.
func (t *turnRules) inMidStreet(j int32, onLocal bool) bool {
	if t.junctions[j].barrier {
		return false
	}
	neighbors := make([]int64, 0, 3)
	for _, a := range t.arms.of(j) {
		arm := directedLink(a)
		_, next := t.roads.firstNodes(arm)
		counts := onLocal || !t.roads.links[arm.link()].local
		if counts && !slices.Contains(neighbors, next) {
			neighbors = append(neighbors, next)
		}
		if len(neighbors) > 2 {
			return false
		}
	}
	return len(neighbors) == 2
}

// A match is a restriction whose first nodes a driver has just passed.
type match struct {
	restriction int32
	next        int32 // the index of its node that comes next
}

// follow reports whether a driver with these matches may drive on to a node, and returns
// the matches that go on past it.
func (t *turnRules) follow(matches []match, node int64) (remaining []match, allowed bool) {
	for _, m := range matches {
		r := &t.restrictions[m.restriction]
		follows := r.Nodes[m.next] == node
		completes := follows && int(m.next) == len(r.Nodes)-1
		switch {
		case r.Only && !follows, !r.Only && completes:
			return nil, false
		case follows && !completes:
			remaining = append(remaining, match{restriction: m.restriction, next: m.next + 1})
		}
	}
	return remaining, true
}

// begin appends the matches that start with the last segment of a link, which ends at junction j.
func (t *turnRules) begin(matches []match, d directedLink, j int32) []match {
	if !t.junctions[j].restricted && !t.junctions[j].barrier {
		return matches
	}
	at, previous := t.roads.firstNodes(d.reversed())
	for _, restriction := range t.startingWith[[2]int64{previous, at}] {
		matches = append(matches, match{restriction: restriction, next: 2})
	}
	return matches
}
