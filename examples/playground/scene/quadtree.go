package scene

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gathuni/gathuni/examples/internal/must"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/quadtree"
)

var quadtreeScene = Scene{
	Name:     "quadtree",
	Controls: []Control{slider("capacity", 2, 8, 1, 4), live(slider("k", 1, 8, 1, 3)), wrongWay("scan")},
	start:    startQuadtree,
}

const maxCars = 100

// The tree's root is the Earth, so the first split that parts cars in one city comes after
// ten that part nothing. The map is the cell that those ten lead to, around Dhaka.
const (
	mapDepth          = 10
	mapDegrees        = (1 << (32 - mapDepth)) * 1e-7 // the root is 2^32 steps of 1e-7 degree
	mapColumn, mapRow = 215, 56                       // counted from Greenwich and the equator
)

var dhaka = flatMap{
	South: mapRow * mapDegrees, North: (mapRow + 1) * mapDegrees,
	West: mapColumn * mapDegrees, East: (mapColumn + 1) * mapDegrees,
}

type fleet struct {
	*stage
	tree  *quadtree.Tree[int]
	cars  map[int]geo.Point
	rider *geo.Point // nil until the first search

	nextID, lastMoved int
	clock             time.Time
	rng               *rand.Rand
}

func startQuadtree(st *stage) model {
	s := &fleet{stage: st, cars: map[int]geo.Point{}, clock: time.Now().Add(-time.Minute), rng: rand.New(rand.NewPCG(3, 0))}
	s.plant()
	s.say(plain, "empty", s.setting("capacity"))
	return s
}

// plant makes a tree of one cell, which covers the Earth.
func (s *fleet) plant() {
	s.show()
	s.tree = must.Get(quadtree.New[int](&quadtree.Options{
		Capacity: s.setting("capacity"),
	}))
}

// place adds a car or moves it. A cell that goes over its
// capacity splits in four. Four cells merge again only when
// they would fill half of one, so that a car which goes to
// and fro does not reshape the tree each time.
func (s *fleet) place(car int, p geo.Point) {
	s.show()
	must.Do(s.tree.Set(car, p, s.now()))
}

// remove takes a car off the road.
func (s *fleet) remove(car int) {
	s.show()
	s.tree.Remove(car, s.now())
}

// nearest starts in the rider's cell. Its circle shrinks as
// it finds nearer cars, and it skips every cell outside.
// Explain is Search, and also lists the cells that it read.
func (s *fleet) nearest(k int) ([]geo.Hit[int], []quadtree.Leaf) {
	s.show()
	hits, read, err := s.tree.Explain(nil, geo.Query[int]{
		Center: *s.rider, K: k, Meters: math.Inf(1),
	})
	must.Do(err)
	return hits, read
}

// scan is the obvious way: measure every car, and sort.
func (s *fleet) scan(k int) ([]geo.Hit[int], []quadtree.Leaf) {
	s.show()
	var hits []geo.Hit[int]
	for car, p := range s.cars {
		meters := geo.Distance(*s.rider, p)
		hits = append(hits, geo.Hit[int]{ID: car, Meters: meters})
	}
	slices.SortFunc(hits, nearerFirst)
	return hits[:min(k, len(hits))], s.tree.Leaves(nil)
}

func nearerFirst(a, b geo.Hit[int]) int { return cmp.Or(cmp.Compare(a.Meters, b.Meters), a.ID-b.ID) }

// now returns a later time at each call, as the tree refuses a ping that is no newer.
func (s *fleet) now() time.Time {
	s.clock = s.clock.Add(time.Millisecond)
	return s.clock
}

func (s *fleet) story() []beat {
	return []beat{
		onMap("add", 0, 130, 620), onMap("add", 0, 370, 650), onMap("add", 0, 160, 870), onMap("add", 0, 690, 320),
		onMap("add", 0, 400, 830), onMap("add", 0, 320, 930),
		onMap("move", 1, 820, 690), onMap("move", 4, 590, 160), onMap("move", 5, 300, 290),
		once("crowd", 0), once("crowd", 0), once("crowd", 0), onMap("rider", 0, 700, 440),
	}
}

func (s *fleet) handlers() map[string]handler {
	const anyCar = MaxActions * maxCars
	return map[string]handler{
		"add": {do: s.onAdd}, "one": {do: s.onOne}, "crowd": {do: s.onCrowd}, "move": {anyCar, s.onMove}, "remove": {anyCar, s.onRemove},
		"rider": {do: s.onRider}, "k": {do: s.onK},
	}
}

// inside returns the point of a place on the map. The north and east edges belong to
// the next cells, so it keeps clear of them.
func inside(x, y float64) geo.Point {
	const margin = 10
	return dhaka.point(min(max(x, margin), MapSize-margin), min(max(y, margin), MapSize-margin))
}

func (s *fleet) onAdd(a Action) { s.add(inside(float64(a.X), float64(a.Y))) }

func (s *fleet) onOne(Action) { s.add(inside(s.rng.Float64()*MapSize, s.rng.Float64()*MapSize)) }

// onCrowd adds cars that are mostly near the centre of town.
func (s *fleet) onCrowd(Action) {
	var points []geo.Point
	for _, spread := range []float64{100, 100, 120, 120, 140, 140, 160, 160, 180, 200, 220, 240, 260, 280, 300} {
		points = append(points, inside(600+spread*s.rng.NormFloat64(), 400+spread*s.rng.NormFloat64()))
	}
	s.add(points...)
}

func (s *fleet) add(points ...geo.Point) {
	if len(s.cars) == maxCars {
		s.say(plain, "full", maxCars)
		return
	}
	before := s.tree.Stats()
	for _, p := range points[:min(len(points), maxCars-len(s.cars))] {
		s.lastMoved, s.cars[s.nextID] = s.nextID, p
		s.place(s.nextID, p)
		s.nextID++
	}
	s.say(plain, "added", len(s.cars))
	s.explain(before)
}

func (s *fleet) onMove(a Action) {
	s.changeCar(a, "moved", func(car int) {
		s.lastMoved, s.cars[car] = car, inside(float64(a.X), float64(a.Y))
		s.place(car, s.cars[car])
	})
}

func (s *fleet) onRemove(a Action) {
	s.changeCar(a, "removed", func(car int) {
		delete(s.cars, car)
		s.remove(car)
	})
}

func (s *fleet) changeCar(a Action, key string, change func(car int)) {
	if _, exists := s.cars[int(a.N)]; !exists {
		s.say(plain, "noCar")
		return
	}
	before := s.tree.Stats()
	change(int(a.N))
	s.say(plain, key)
	s.explain(before)
}

// explain says how the tree has changed.
func (s *fleet) explain(before quadtree.Stats) {
	after := s.tree.Stats()
	splits, merges := after.Splits-before.Splits, after.Merges-before.Merges
	s.frame.Lasting = s.recording && splits+merges > 0
	switch {
	case splits > 0 && before.Splits == before.Merges: // the tree was one cell
		s.say(plain, "firstSplit", splits, mapDepth)
	case splits > 0:
		s.say(plain, "split", splits)
	case merges == 0:
		s.say(plain, "same")
	}
	if merges > 0 {
		s.say(plain, "merged", merges, s.setting("capacity")/2)
	}
}

func (s *fleet) onRider(a Action) {
	s.rider = new(inside(float64(a.X), float64(a.Y)))
	s.onK(a)
}

func (s *fleet) onK(Action) {
	s.rider = cmp.Or(s.rider, new(inside(MapSize/2, MapSize/2)))
	if !s.recording {
		return // a search changes nothing, so only the last one matters
	}
	v := s.describe()
	if s.on("scan") {
		s.say(bad, "scanned", len(v.Cars))
	} else {
		s.say(plain, "searched", v.CellsRead, len(v.Cells), v.CarsRead, len(v.Cars))
	}
}

type quadtreeView struct {
	Cells []treeCell
	Cars  []car
	// Path has, for each split above the map, the quarter that leads to it: 0 to 3 from the north-west.
	Path []int
	// Rider is nil until the first search. Reach is the distance to the farthest hit, each way.
	Rider                          *spot
	Reach                          spot
	LastMoved, CellsRead, CarsRead int
	Splits, Merges                 uint64
}

type treeCell struct {
	rect
	Depth, Count int
	Read         bool
}

type car struct {
	spot
	ID  int
	Hit bool
}

func (s *fleet) view() any { return s.describe() }

func (s *fleet) describe() quadtreeView {
	stats := s.tree.Stats()
	v := quadtreeView{LastMoved: s.lastMoved, Splits: stats.Splits, Merges: stats.Merges}
	var hits []geo.Hit[int]
	var read []quadtree.Leaf
	if s.rider != nil {
		search := s.nearest
		if s.on("scan") {
			search = s.scan
		}
		hits, read = search(s.setting("k"))
		v.Rider = new(dhaka.spot(*s.rider))
	}
	if len(hits) > 0 {
		meters, scale := hits[len(hits)-1].Meters, dhaka.unitsPerMeter()
		v.Reach = spot{meters * scale.X, meters * scale.Y}
	}

	southWest, northEast := dhaka.point(0.001, MapSize-0.001), dhaka.point(MapSize-0.001, 0.001)
	within := geo.Box{South: southWest.Lat, West: southWest.Lng, North: northEast.Lat, East: northEast.Lng}
	for _, leaf := range must.Get(s.tree.LeavesIn(nil, within)) {
		cell := treeCell{rect{0, 0, MapSize, MapSize}, leaf.Depth, leaf.Count, slices.Contains(read, leaf)}
		if leaf.Depth > mapDepth {
			cell.rect = dhaka.rect(leaf.Bounds)
		}
		if cell.Read {
			v.CellsRead++
			v.CarsRead += leaf.Count
		}
		v.Cells = append(v.Cells, cell)
	}
	for depth := range min(v.Cells[0].Depth, mapDepth) {
		const origin = 1 << (mapDepth - 1) // the column and row at the root's centre
		bit := mapDepth - 1 - depth
		east, north := (origin+mapColumn)>>bit&1, (origin+mapRow)>>bit&1
		v.Path = append(v.Path, east+2*(1-north))
	}
	for _, id := range slices.Sorted(maps.Keys(s.cars)) {
		isHit := slices.ContainsFunc(hits, func(h geo.Hit[int]) bool { return h.ID == id })
		v.Cars = append(v.Cars, car{dhaka.spot(s.cars[id]), id, isHit})
	}
	return v
}
