package osmfile_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/osmfile"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
)

// A ladder is a small map, whose ways are named after their nodes. The arguments are tags,
// written as "k=v,k=v".
//
//	1 ── 2 ── 3 ── 4 ── 5
//	     │         │
//	     6 ─────── 7
type ladder struct {
	node3, way23      string
	relation, members string // members as in "from=w12,via=n2,to=w23"
}

func xmlTags(list string) (s string) {
	for tag := range strings.SplitSeq(list, ",") {
		if k, v, ok := strings.Cut(tag, "="); ok {
			s += fmt.Sprintf(`<tag k="%s" v="%s"/>`, k, v)
		}
	}
	return s
}

func (l ladder) xml() string {
	s := "<osm>"
	for i, at := range [][2]float64{{0, 0}, {0, 1}, {0, 2}, {0, 3}, {0, 4}, {-1, 1}, {-1, 3}} {
		tags := map[int]string{3: l.node3}[i+1]
		s += fmt.Sprintf(`<node id="%d" lat="%g" lon="%g">%s</node>`, i+1, at[0]/1000, at[1]/1000, xmlTags(tags))
	}
	for _, id := range []int{12, 23, 43, 45, 26, 67, 74} {
		tags := "highway=residential," + map[int]string{23: l.way23}[id]
		s += fmt.Sprintf(`<way id="%d"><nd ref="%d"/><nd ref="%d"/>%s</way>`, id, id/10, id%10, xmlTags(tags))
	}
	s += `<relation id="1">` + xmlTags("type=restriction,"+l.relation)
	for m := range strings.SplitSeq(l.members, ",") {
		if role, ref, ok := strings.Cut(m, "="); ok {
			kind := map[byte]string{'n': "node", 'w': "way"}[ref[0]]
			s += fmt.Sprintf(`<member type="%s" ref="%s" role="%s"/>`, kind, ref[1:], role)
		}
	}
	return s + "</relation></osm>"
}

// cross returns the shortest route from node 1 to node 5.
func cross(t *testing.T, profile *osmfile.Profile, file string) route.Route {
	t.Helper()
	ways, err := readFor(t, profile, file)
	require.NoError(t, err)
	g, err := route.New(t.Context(), ways, nil)
	require.NoError(t, err)
	r, err := g.Shortest(geo.Point{}, geo.Point{Lng: 0.004})
	require.NoError(t, err)
	return r
}

func TestWhatClosesTheDirectRoad(t *testing.T) {
	const (
		byNode = "from=w12,via=n2,to=w23"
		byWays = "from=w12,via=w43,via=w23,to=w45"
		aside  = "from=w12,via=n2,to=w26"
	)
	type closedTo struct{ car, bicycle bool }
	both, car, bicycle, neither := closedTo{true, true}, closedTo{car: true}, closedTo{bicycle: true}, closedTo{}
	for l, want := range map[ladder]closedTo{
		{}: neither,

		{relation: "restriction=no_straight_on", members: byNode}:                           both,
		{relation: "restriction=no_straight_on", members: byWays}:                           both,
		{relation: "restriction=only_right_turn", members: aside}:                           both,
		{relation: "restriction=only_straight_on", members: byWays}:                         neither,
		{relation: "restriction=no_entry", members: byNode + ",from=w26"}:                   both,
		{relation: "restriction=no_straight_on,except=psv; bicycle", members: byNode}:       car,
		{relation: "restriction=no_straight_on,except=motorcar", members: byNode}:           bicycle,
		{relation: "restriction:motorcar=no_straight_on", members: byNode}:                  car,
		{relation: "restriction:hgv=no_straight_on", members: byNode}:                       neither,
		{relation: "type=restriction:bicycle,restriction=no_straight_on", members: byNode}:  bicycle,
		{relation: "restriction:conditional=no_straight_on @ 07:00-09:00", members: byNode}: both,
		{relation: "restriction:conditional=no_straight_on @ weight>7.5", members: byNode}:  neither,
		{relation: "restriction=no_right_turn_on_red", members: byNode}:                     neither,
		{relation: "restriction=only_left_turn", members: "from=w12,via=n2,to=w99"}:         neither,

		{node3: "barrier=bollard"}:                         car,
		{node3: "barrier=bollard,motorcar=yes"}:            neither,
		{node3: "barrier=unheard_of"}:                      both,
		{node3: "barrier=gate"}:                            neither,
		{node3: "barrier=gate,locked=yes"}:                 both,
		{node3: "barrier=gate,access=private"}:             both,
		{node3: "barrier=lift_gate,access=destination"}:    both,
		{node3: "barrier=height_restrictor,maxheight=1.7"}: car,
		{node3: "motor_vehicle=no"}:                        car,
		{node3: "highway=crossing,bicycle=no"}:             neither,

		{way23: "access=private"}:                     both,
		{way23: "motor_vehicle=destination"}:          car,
		{way23: "vehicle:forward=destination"}:        both,
		{way23: "vehicle:backward=destination"}:       neither,
		{way23: "highway=cycleway"}:                   car,
		{way23: "highway=motorway"}:                   bicycle,
		{way23: "bicycle=use_sidepath"}:               bicycle,
		{way23: "oneway=-1,oneway:bicycle=no"}:        car,
		{way23: "oneway=-1,cycleway=opposite_lane"}:   car,
		{way23: "highway=footway,bicycle=designated"}: car,
	} {
		goesRound := func(p *osmfile.Profile) bool { return cross(t, p, l.xml()).Meters > 450 }
		assert.Equal(t, want, closedTo{goesRound(osmfile.Car()), goesRound(osmfile.Bicycle())}, "%+v", l)
	}
}

func TestARepeatedNodeIsNoWayRoundARestriction(t *testing.T) {
	file := ladder{relation: "restriction=no_straight_on", members: "from=w12,via=n2,to=w23"}.xml()
	file = strings.Replace(file, `<way id="26">`, `<way id="26"><nd ref="2"/>`, 1)
	assert.Greater(t, cross(t, nil, file).Meters, 450.0)
}

func TestRulesInEveryFormat(t *testing.T) {
	want := route.Way{Barriers: []int64{3}, Restrictions: []route.Restriction{{Nodes: []int64{1, 2, 3}}}}
	const json = `{"elements":[
		{"type":"way","id":1,"nodes":[1,2],"geometry":[{"lat":0,"lon":0},{"lat":0,"lon":1}],"tags":{"highway":"road"}},
		{"type":"way","id":2,"nodes":[2,3],"geometry":[{"lat":0,"lon":1},{"lat":0,"lon":2}],"tags":{"highway":"road"}},
		{"type":"node","id":3,"lat":0,"lon":2,"tags":{"barrier":"block"}}, {"type":"node","id":3,"lat":0,"lon":2},
		{"type":"relation","id":1,"tags":{"type":"restriction","restriction":"no_entry"},"members":[
			{"type":"way","ref":1,"role":"from"},{"type":"node","ref":2,"role":"via"},{"type":"way","ref":2,"role":"to"}]}]}`
	var table string
	for _, s := range []string{"", "highway", "road", "barrier", "block", "type", "restriction", "no_entry", "from", "via", "to"} {
		table += field(1, s)
	}
	road := field(2, varints(1)) + field(3, varints(2))
	elements := field(2, field(1, zigzags(1, 1, 1))+field(8, zigzags(0, 0, 0))+field(9, zigzags(0, 9, 9))+field(10, varints(0, 0, 3, 4, 0))) +
		field(3, varints(1<<3, 1)+road+field(8, zigzags(1, 1))) + field(3, varints(1<<3, 2)+road+field(8, zigzags(2, 1))) +
		field(4, varints(1<<3, 1)+field(2, varints(5, 6))+field(3, varints(6, 7))+
			field(8, varints(8, 9, 10))+field(9, zigzags(1, 1, 0))+field(10, varints(1, 0, 1)))
	pbf := pbfBlock("OSMHeader", "") + pbfBlock("OSMData", field(1, table)+field(2, elements))

	for _, content := range []string{json, pbf} {
		ways, err := read(t, content)
		require.NoError(t, err)
		assert.Equal(t, want, route.Way{Barriers: ways[1].Barriers, Restrictions: ways[0].Restrictions})
	}
}

func TestSignalsAndJunctionsTakeTime(t *testing.T) {
	car := osmfile.Car()
	waits := func(l ladder) time.Duration {
		r := cross(t, car, l.xml())
		return (r.Duration - time.Duration(r.Meters/(25/3.6)*1e9)).Round(time.Millisecond)
	}
	junctions, signal := 2*car.JunctionWait, car.Waits[osmfile.Tag{Key: "highway", Value: "traffic_signals"}]
	require.Positive(t, min(junctions, signal))
	assert.Equal(t, junctions, waits(ladder{}))
	assert.Equal(t, junctions+signal, waits(ladder{node3: "highway=traffic_signals"}))
	assert.Equal(t, junctions, waits(ladder{node3: "highway=traffic_signals,traffic_signals:direction=backward"}))
}

func TestAFerryTakesItsDuration(t *testing.T) {
	for duration, want := range map[string]time.Duration{
		"20": 20 * time.Minute, "01:30": 90 * time.Minute, "0:05:30": 330 * time.Second,
		"PT1H5M": 65 * time.Minute, "P1DT2H": 26 * time.Hour, "about an hour": 26_687 * time.Millisecond,
	} {
		ways, err := read(t, ladder{way23: "route=ferry,motor_vehicle=yes,duration=" + duration}.xml())
		require.NoError(t, err)
		ferry := ways[1]
		assert.InDelta(t, want.Seconds(), geo.Distance(ferry.Points[0], ferry.Points[1])/ferry.Forward, 0.01, duration)
		assert.True(t, ferry.NoStopping)
	}
}

func TestAProfileOfOnesOwn(t *testing.T) {
	taxi := osmfile.Car()
	taxi.Modes = append([]string{"taxi", "psv"}, taxi.Modes...)
	busGate := ladder{node3: "barrier=bus_trap,psv=yes", relation: "restriction=no_entry,except=taxi", members: "from=w12,via=n2,to=w23"}
	assert.Less(t, cross(t, taxi, busGate.xml()).Meters, 450.0)

	forward, _ := kmhOf(t, osmfile.Bicycle(), "maxspeed=50")
	assert.InDelta(t, 16, forward, 0.01)

	for name, spoil := range map[string]func(*osmfile.Profile){
		"empty":  func(p *osmfile.Profile) { *p = osmfile.Profile{} },
		"share":  func(p *osmfile.Profile) { p.LimitShare = math.NaN() },
		"speed":  func(p *osmfile.Profile) { p.Roads["primary"] = -1 },
		"cap":    func(p *osmfile.Profile) { p.SpeedCaps[osmfile.Tag{}] = math.Inf(1) },
		"wait":   func(p *osmfile.Profile) { p.Waits[osmfile.Tag{}] = -1 },
		"height": func(p *osmfile.Profile) { p.Height = -1 },
	} {
		p := osmfile.Car()
		spoil(p)
		_, err := readFor(t, p, ladder{}.xml())
		assert.ErrorIs(t, err, route.ErrInvalid, name)
	}
}
