// Package route finds routes and arrival times on a road map whose speeds
// change.
//
// Build a [Graph] from ways with [New], or from an OpenStreetMap file with
// package osmfile. Ask it for the [Graph.Fastest] or [Graph.Shortest] route, or
// for the [Graph.ETAs] of many drivers to one pickup. Change its speeds with
// [Graph.SetSpeeds], or let a [Traffic] learn them from a fleet's pings.
//
// A graph is a customizable contraction hierarchy (Dibbelt, Strasser and
// Wagner). The slow part, ranking the junctions and adding shortcuts, depends
// only on the map's shape and is done once. New speeds need one pass over the
// shortcuts, and a query visits a few hundred junctions even on a large map.
//
// # Reading order
//
// Start with roads.go, which defines segments, links and
// junctions, and then follow [New] in graph.go:
//
//  1. join.go cuts the ways into links.
//  2. order.go ranks the junctions by nested dissection, with cut.go's minimum cuts.
//  3. hierarchy.go contracts them, which adds the shortcuts.
//  4. customize.go gives the shortcuts their costs.
//
// A query starts in route.go. snap.go finds its ends with boxtree.go and
// connected.go, search.go finds its cost, and path.go unpacks its shortcuts.
// traffic.go leads to the other files on live speeds.
//
// # Guarantees
//
//   - Routes are exact: they cost what Dijkstra's algorithm finds between the
//     same two points of road, apart from rounding. They start and end anywhere
//     along a segment and respect one-ways. Points of one segment within a
//     centimetre of each other count as the same.
//   - A route uses the nearest open road at each end. If that gives no route and
//     the road is a fragment, such as a cut-off car park or a one-way that leaves
//     the map, it uses the nearest road of a network instead. A network is a
//     connected piece with 2 km of road or more, or about as much as any other.
//     Each routes inside itself, and between two the answer is [ErrNoRoute].
//   - A graph is safe for concurrent use. Queries take no lock, and each sees
//     one set of speeds from start to finish.
//   - Segments are arcs of great circles, so a map may cover a pole or cross
//     the antimeridian.
//
// # Costs
//
// On road maps, memory and the time of SetSpeeds grow about in step with the
// map, and the time of New a little faster. The worst realistic shape is a
// full grid of n junctions, where the times grow as n√n. SetSpeeds takes twice
// as long while any road is closed. A route allocates only its path, and ETAs
// allocates nothing for a driver who has a route.
//
// # Limits
//
// Turns are free and none is forbidden, so a route may turn round at any
// junction. Speeds do not depend on the time of day. See [MaxPoints] and the
// constants beside it for sizes.
package route
