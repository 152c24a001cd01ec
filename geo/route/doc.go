// Package route finds routes and arrival times on a road map whose speeds
// change.
//
// Build a [Graph] from ways with [New], or from an OpenStreetMap file with
// package osmfile. Ask it for the [Graph.Fastest] or [Graph.Shortest] route, for
// the [Graph.ETAs] of many drivers to one pickup, or for a whole [Graph.Matrix].
// Change its speeds with [Graph.SetSpeeds], or let a [Traffic] learn them from a
// fleet's pings.
//
// A graph is a customizable contraction hierarchy (Dibbelt, Strasser and
// Wagner). The slow part, ranking the junctions and adding shortcuts, depends
// only on the map's shape and is done once. New speeds change only the costs of the
// shortcuts, and a query visits a few hundred junctions even on a large map.
//
// # Reading order
//
// Start with roads.go, which defines segments, links and junctions, and then
// follow [New] in graph.go:
//
//  1. join.go cuts the ways into links.
//  2. order.go ranks the junctions by nested dissection, with cut.go's minimum cuts.
//  3. split.go gives a junction several vertices where the rules of turns.go
//     and local.go need them.
//  4. hierarchy.go contracts the vertices, which adds the shortcuts.
//  5. customize.go gives the shortcuts their costs.
//
// A query starts in route.go or matrix.go. candidates.go finds its ends with
// snap.go, boxtree.go and connected.go, search.go finds its cost, and path.go
// unpacks its shortcuts. weights.go and update.go change the speeds, and
// traffic.go leads to the other files on live speeds.
//
// # Guarantees
//
//   - Routes are legal. They respect one-ways, barriers, restrictions and
//     [Way.Local], from their first segment to their last. They turn round only
//     where a side road joins, at a dead end or at a barrier.
//   - Routes are exact: they cost what Dijkstra's algorithm finds under those
//     rules between the same two points of road, apart from rounding. They start
//     and end anywhere along a segment. Points of one segment within a centimetre
//     of each other count as the same.
//   - A route uses the nearest open road at each end, and prefers a street to a
//     road marked [Way.NoStopping]. If that gives no route and the road is a
//     fragment, such as a cut-off car park or a one-way that leaves the map, it
//     uses the nearest road that joins a network instead. A network is a
//     connected piece with 2 km of road or more, or about as much as any other.
//     Each routes inside itself, and between two the answer is [ErrNoRoute].
//   - A graph is safe for concurrent use. Queries take no lock, and each sees
//     one set of speeds from start to finish.
//   - Segments are arcs of great circles, so a map may cover a pole or cross
//     the antimeridian.
//
// # Costs
//
// On road maps, memory and the time to change every speed grow about in step
// with the map, and the time of New a little faster. The worst realistic shape
// is a full grid of n junctions, where the times grow as n√n. A change of a few
// speeds costs only as much as the shortcuts over those roads. From the first
// SetSpeeds on, a graph holds its costs twice. A route allocates only its path,
// and ETAs allocates nothing.
//
// # Limits
//
// A wait depends on the road by which a driver comes, not on the turn taken, so
// a U-turn costs no more than going straight on. A route may set off in either
// direction. Inside public roads that count as local, it may cut through a
// private road. A driver on a motorway snaps as a pickup does, to a street if one
// is near. Speeds and rules do not depend on the time of day. See [MaxPoints]
// and the constants beside it for sizes.
package route
