// Package osmfile reads the roads that a car may use from an OpenStreetMap
// file. Start with [Load], which returns a graph ready for routing.
//
// It reads PBF, XML and Overpass JSON, plain or compressed with gzip or bzip2,
// and tells them apart by content. docs/maps.md lists the car rules.
//
// # Reading order
//
// Start with load.go and roads.go. car.go and maxspeed.go turn
// tags into speeds. source.go tells the formats apart, and xml.go, overpass.go
// and pbf.go each turn one of them into the nodes and ways of element.go.
//
// # Guarantees
//
// Ways and nodes may come in any order. A way that names absent nodes, as in a
// clipped extract, keeps the stretches between present ones and never bridges
// a gap. A damaged file, or an Overpass answer that reports an error, is
// refused whole.
//
// # Costs
//
// The file is read twice, for its roads and then for their nodes, so memory
// follows the roads and not the file. One pass is enough when the ways carry
// their own coordinates.
//
// # Limits
//
// See [MaxRoadPoints] and [MaxElementBytes]. Turn restrictions, barriers,
// ferries and conditional tags are not read. PBF has no end marker, so a file
// cut exactly between two blocks reads as a smaller map.
package osmfile
