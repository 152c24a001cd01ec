// Package quadtree is an exact, in-memory index of moving points, such as the
// drivers of a fleet. It splits a crowded cell into four and merges cells that
// have emptied, so a search reads about as many points in a city centre as in
// a desert.
//
// Make a [Tree] with [New], call [Tree.Set] for each ping, and ask
// [Tree.Nearest]. [Tree.Search] adds a filter, [Tree.Within] and [Tree.InBox]
// find everything in an area, [Tree.Nearby] yields hits until you stop, and
// [Tree.Leaves] and [Tree.Explain] show the cells. Points, hits and errors are those of
// package geo.
//
// # Reading order
//
// Start with tree.go. Then cell.go, node.go and leaf.go have the tree's parts, move.go
// and split.go its changes, and search.go and circle.go the search. optimistic.go is the
// reason that queries are right while points move. shard.go finds an id's leaf, and
// sweep.go frees expired points. sketch.go, shortcut.go, search_guess.go,
// search_batch.go and clock.go only make things faster.
//
// # Guarantees
//
//   - Answers are those of a linear scan with [geo.Distance], at the poles and
//     across the antimeridian too. Distances that are equal but for
//     floating-point rounding are ties, and ties fall either way.
//   - Set and Remove are atomic. Whatever order they arrive in, the one with
//     the newest time decides.
//   - A query never returns an id twice. It considers every id that is in the tree
//     from its start to its end, moving or not, at one position that the id held
//     meanwhile. So it never misses a still point, nor a moving one that would
//     be a hit at each of its positions. An id added or removed meanwhile may or
//     may not be found. [Tree.Nearby] is several queries, and states its own terms.
//   - An expired point is invisible at once, and memory is bounded, whether or
//     not [Tree.Run] is running.
//
// # Costs
//
// A Set walks down the tree and changes one leaf, or two if the point
// leaves its own. A query reads the leaves that touch its answer, including any
// points there that are filtered out or expired. One for the nearest first
// tries up to three small circles, sized by the crowd at its centre. Any number of
// points may share one position: each is set, moved and removed in logarithmic time,
// and a query stops reading them once it has enough.
//
// Each leaf has its own lock, so locks are finest where points are densest. No call
// holds more than a few leaves, so a long query delays no other call for long. A query
// starts again, once at most, if a point enters or leaves a leaf under it; [Stats] counts
// how often. Otherwise, queries other than Nearby allocate nothing if dst has room.
//
// Expired points are freed a few at a time. With a TTL, Len, Stats and a Set of a new id
// into a full tree may read the time of every point, which takes a few nanoseconds each.
// A point with a uint64 id takes under 80 bytes in a large tree of default capacity.
//
// # Limits
//
// Positions are rounded to 1e-7 degree, about a centimetre, and times are
// truncated to the millisecond. A tree holds [geo.DefaultMaxPoints] points
// unless told otherwise, and remembers about [geo.MaxRemovals] removals, past
// which it forgets some early. Nothing is stored on disk.
package quadtree
