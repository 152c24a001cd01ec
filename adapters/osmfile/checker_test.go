//go:build !race

package osmfile_test

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/osmfile"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
)

// A checker judges a car's path by the tags and relations of the map's file. It shares the
// parser with the package, but none of its rules, and it knows nothing of the graph.
type checker struct {
	ways      map[int64]osmfile.Element
	nodeTags  map[geo.Point]map[string]string
	nodes     map[int64]osmfile.Element
	hops      map[hop][]int64             // the ways on which a car may make each
	turns     map[int64][]osmfile.Element // restrictions, by their from ways
	public    map[geo.Point][]geo.Point   // neighbours along roads that are open to all
	inNetwork map[geo.Point]bool          // on a large piece of those roads
}

type hop struct{ from, to geo.Point }

func oneOf(value, list string) bool {
	for word := range strings.FieldsSeq(list) {
		if word == value {
			return true
		}
	}
	return false
}

func carAccess(t map[string]string) string {
	return cmp.Or(t["motorcar"], t["motor_vehicle"], t["vehicle"], t["access"])
}

func isLocal(t map[string]string) bool {
	return oneOf(carAccess(t), "private destination customers residents")
}

func forbids(t map[string]string) bool {
	for key, least := range map[string]float64{"maxheight": 1.9, "maxwidth": 1.9, "maxweight": 2} {
		if limit, err := strconv.ParseFloat(t[key], 64); err == nil && limit > 0 && limit < least {
			return true
		}
	}
	if strings.HasPrefix(cmp.Or(t["motorcar:conditional"], t["motor_vehicle:conditional"]), "no @") {
		return true
	}
	return oneOf(carAccess(t), "no agricultural forestry delivery emergency psv bus")
}

func isCarRoad(t map[string]string) bool {
	class := strings.TrimSuffix(t["highway"], "_link")
	byClass := oneOf(class, "motorway trunk primary secondary tertiary unclassified residential road service living_street")
	opened := cmp.Or(t["motorcar"], t["motor_vehicle"], t["vehicle"], t["ferry"]) != ""
	return (byClass || opened) && class != "construction" && t["construction"] != "yes" && t["area"] != "yes" && !forbids(t)
}

func newChecker(t *testing.T, path string) *checker {
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	nodes, ways, relations, err := osmfile.Elements(t.Context(), file)
	require.NoError(t, err)
	c := &checker{
		ways: ways, nodes: nodes, nodeTags: map[geo.Point]map[string]string{}, hops: map[hop][]int64{},
		turns: map[int64][]osmfile.Element{}, public: map[geo.Point][]geo.Point{}, inNetwork: map[geo.Point]bool{},
	}
	for id, w := range ways {
		if isCarRoad(w.Tags) {
			c.addWay(id, w)
		}
	}
	for _, r := range relations {
		for _, from := range r.Members["from way"] {
			c.turns[from] = append(c.turns[from], r)
		}
	}
	c.findNetwork()
	return c
}

func (c *checker) addWay(id int64, w osmfile.Element) {
	oneway := w.Tags["oneway"]
	if oneway == "" && (w.Tags["junction"] == "roundabout" || w.Tags["highway"] == "motorway") {
		oneway = "yes"
	}
	for i := 1; i < len(w.Nodes); i++ {
		a, hasA := c.nodes[w.Nodes[i-1]]
		b, hasB := c.nodes[w.Nodes[i]]
		if !hasA || !hasB {
			continue
		}
		for _, ends := range [][2]osmfile.Element{{a, b}, {b, a}} {
			here, there := ends[0].Point, ends[1].Point
			if ends[0].Tags != nil {
				c.nodeTags[here] = ends[0].Tags
			}
			if !isLocal(w.Tags) && !slices.Contains(c.public[here], there) {
				c.public[here] = append(c.public[here], there)
			}
		}
		if oneway != "-1" {
			c.hops[hop{a.Point, b.Point}] = append(c.hops[hop{a.Point, b.Point}], id)
		}
		if !oneOf(oneway, "yes true 1") {
			c.hops[hop{b.Point, a.Point}] = append(c.hops[hop{b.Point, a.Point}], id)
		}
	}
}

// blocks reports whether a node stops a car on a public road.
func (c *checker) blocks(p geo.Point) bool {
	t := c.nodeTags[p]
	if t == nil || oneOf(carAccess(t), "yes permissive designated destination customers") && !forbids(t) {
		return false
	}
	opens := t["barrier"] == "" || strings.HasSuffix(t["barrier"], "gate") ||
		oneOf(t["barrier"], "entrance toll_booth border_control cattle_grid height_restrictor kerb no")
	return forbids(t) || !opens || carAccess(t) == "private" && len(c.public[p]) >= 2
}

// findNetwork marks the largest piece of public road.
func (c *checker) findNetwork() {
	seen := map[geo.Point]bool{}
	var largest []geo.Point
	for start := range c.public {
		var piece []geo.Point
		visit := func(p geo.Point) {
			if !seen[p] && !c.blocks(p) && !isLocal(c.nodeTags[p]) {
				seen[p] = true
				piece = append(piece, p)
			}
		}
		visit(start)
		for i := 0; i < len(piece); i++ {
			for _, next := range c.public[piece[i]] {
				visit(next)
			}
		}
		if len(piece) > len(largest) {
			largest = piece
		}
	}
	for _, p := range largest {
		c.inNetwork[p] = true
	}
}

// check returns the first rule that a route breaks. first and last are the segments of its ends.
func (c *checker) check(r route.Route, first, last route.Segment) error {
	if len(r.Path) < 3 {
		return nil
	}
	// Stretch the path to whole segments, so that every point of it is a node.
	path := slices.Clone(r.Path)
	otherEnd := func(s route.Segment, end geo.Point) geo.Point {
		if s.From == end {
			return s.To
		}
		return s.From
	}
	if r.From.Fraction > 0 && r.From.Fraction < 1 {
		path[0] = otherEnd(first, path[1])
	}
	if r.To.Fraction > 0 && r.To.Fraction < 1 {
		path[len(path)-1] = otherEnd(last, path[len(path)-2])
	}

	ways := make([][]int64, len(path)-1) // by hop
	leftNetwork, wasInNetwork := false, false
	for i := range ways {
		here, next := path[i], path[i+1]
		ways[i] = c.hops[hop{here, next}]
		if len(ways[i]) == 0 {
			return fmt.Errorf("no car may drive from %v to %v", here, next)
		}
		if i > 0 && c.blocks(here) && path[i-1] != next {
			return fmt.Errorf("it passes %v at %v", c.nodeTags[here], here)
		}
		isPublic := slices.ContainsFunc(ways[i], func(id int64) bool { return !isLocal(c.ways[id].Tags) })
		if i > 0 && path[i-1] == next && isPublic && c.inNetwork[here] && len(c.public[here]) == 2 {
			return fmt.Errorf("it turns round in mid-street at %v", here)
		}
		wasInNetwork = wasInNetwork || i > 0 && c.inNetwork[here]
		leftNetwork = leftNetwork || wasInNetwork && !isPublic
		if leftNetwork && i < len(ways)-1 && c.inNetwork[next] {
			return fmt.Errorf("it takes a local road as a short cut to %v", next)
		}
	}
	for i := range len(ways) - 1 {
		for _, from := range ways[i] {
			for _, turn := range c.turns[from] {
				if c.breaks(turn, from, path[i:], ways[i:]) {
					return fmt.Errorf("it breaks %v %v at %v", turn.Tags, turn.Members, path[i+1])
				}
			}
		}
	}
	return nil
}

// breaks reports whether a path, whose first hop is on a from way, goes against a restriction.
func (c *checker) breaks(turn osmfile.Element, from int64, path []geo.Point, ways [][]int64) bool {
	kind := cmp.Or(turn.Tags["restriction:motorcar"], turn.Tags["restriction"], turn.Tags["restriction:conditional"])
	if turn.Tags["type"] != "restriction" || strings.Contains(turn.Tags["except"], "motorcar") {
		return false
	}
	on := func(i int, role string) bool {
		return slices.ContainsFunc(ways[i], func(id int64) bool { return slices.Contains(turn.Members[role], id) })
	}
	viaNodes := turn.Members["via node"]
	exit, viaHops := 1, 0 // the hop that follows the via members, and how many they have
	for _, id := range turn.Members["via way"] {
		viaHops += len(c.ways[id].Nodes) - 1
		viaNodes = append(slices.Clip(viaNodes), c.ways[id].Nodes...)
	}
	if !slices.ContainsFunc(viaNodes, func(id int64) bool { return c.nodes[id].Point == path[1] }) {
		return false
	}
	for exit <= viaHops && exit < len(ways) && on(exit, "via way") {
		exit++
	}
	if exit == len(ways) {
		return false // the trip ends first
	}
	takesTurn := exit == viaHops+1 && on(exit, "to way")
	if slices.Contains(turn.Members["to way"], from) && strings.Contains(kind, "u_turn") {
		takesTurn = takesTurn && path[exit+1] == path[exit-1]
	}
	if strings.HasPrefix(kind, "only_") {
		return !takesTurn && c.canTake(turn, viaNodes)
	}
	return strings.HasPrefix(kind, "no_") && takesTurn
}

// canTake reports whether a car can leave a via node along a restriction's to way.
func (c *checker) canTake(turn osmfile.Element, viaNodes []int64) bool {
	for _, to := range turn.Members["to way"] {
		for _, node := range c.ways[to].Nodes {
			for _, via := range viaNodes {
				if slices.Contains(c.hops[hop{c.nodes[via].Point, c.nodes[node].Point}], to) {
					return true
				}
			}
		}
	}
	return false
}
