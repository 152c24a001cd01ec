// Package osmfile reads the roads that a vehicle may use from an OpenStreetMap
// file, with their turn restrictions, barriers and waits. Start with [Load],
// which returns a graph ready for routing a car. For another vehicle, give
// [LoadWith] a [Profile], such as [Bicycle].
//
// It reads PBF, XML and Overpass JSON, plain or compressed with gzip or bzip2,
// and tells them apart by content. docs/maps.md lists the rules.
//
// # Reading order
//
// Start with load.go and roads.go. profile.go describes a vehicle. way.go turns
// a way's tags into speeds, with access.go, conditional.go, maxspeed.go and
// measure.go. restriction.go reads turn restrictions, nodes.go and waits.go read
// the nodes, and parts.go puts it all together. source.go tells the formats
// apart, and xml.go, overpass.go and pbf.go each turn one of them into the
// elements of element.go.
//
// # Guarantees
//
// Ways and nodes may come in any order. A way that names absent nodes, as in a
// clipped extract, keeps the stretches between present ones and never bridges
// a gap. A damaged file, a history file, or an Overpass answer that reports an
// error, is refused whole. A road or a turn that is closed at some times is
// closed at all times, so a route is legal whenever it is driven.
//
// # Costs
//
// The file is read twice, for its roads and then for their nodes, so memory
// follows the roads and not the file.
//
// # Limits
//
// See [MaxRoadPoints] and [MaxElementBytes]. A turn restriction whose members do
// not join up is ignored. PBF has no end marker, so a file cut exactly between
// two blocks reads as a smaller map.
package osmfile
