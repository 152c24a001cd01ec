package osmfile

import (
	"fmt"
	"math"

	"github.com/gathuni/gathuni/geo"
)

// A visitor receives the elements of one pass over a file, whatever its format. Either
// node is set, or the other two are.
type visitor struct {
	way      func(*rawWay) error
	relation func(*rawRelation) error
	node     func(id int64, p geo.Point, t tags) error // t is valid only during the call
}

// tags are the tags of one element.
type tags map[string]string

// A rawRelation is a relation as a file holds it. Readers may reuse it after a visit.
type rawRelation struct {
	id      int64
	members []member
	tags    tags
}

type member struct {
	kind string // "node", "way" or "relation"
	id   int64
	role string
}

// A versionCheck refuses a history file, which holds every version of each element. Reading
// one as a map would bring back old and deleted roads. Such files are sorted, so the
// versions of an element come in a row.
type versionCheck struct{ kind, id, version string }

func (c *versionCheck) next(kind, id, version string) error {
	previous := *c
	*c = versionCheck{kind: kind, id: id, version: version}
	if kind == previous.kind && id == previous.id && version != previous.version && version != "" && previous.version != "" {
		return fmt.Errorf("%.20s %.20s has several versions, so this is a history file; use a current extract", kind, id)
	}
	return nil
}

// A rawWay is a way as a file holds it. Readers may reuse it after a visit.
type rawWay struct {
	id     int64
	nodes  []int64     // empty if the file gives only coordinates
	points []geo.Point // empty if the file gives only node ids
	tags   tags
}

func (w *rawWay) reset() {
	clear(w.tags)
	*w = rawWay{nodes: w.nodes[:0], points: w.points[:0], tags: w.tags}
}

// absent stands for a position that the file has not given.
var absent = geo.Point{Lat: math.Inf(1)}

func onEarth(p geo.Point) bool { return math.Abs(p.Lat) <= 90 && math.Abs(p.Lng) <= 180 }

// idFromPosition makes an id for a node that has none, so that ways join where they share a
// point. The id packs the latitude and longitude, at OpenStreetMap's precision, and is far
// below any id that an editor gives a new node.
func idFromPosition(p geo.Point) int64 {
	if p == absent {
		return math.MinInt64
	}
	lat := int64(math.Round((p.Lat + 90) * 1e7))
	lng := int64(math.Round((p.Lng + 180) * 1e7))
	packed := lat<<32 + lng
	return math.MinInt64 + 1 + packed
}
