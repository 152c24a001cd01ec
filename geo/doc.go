// Package geo has points, distances and geohash cells, and an index of moving
// points that searches the nine cells around a place.
//
// [Distance] measures between two points, and [Measure] from one to many.
// [Encode], [Decode] and [Neighbors] work with geohashes, and [Cover] and
// [NineCells] give the cells of a circle.
//
// For "who is near here?", make an index with [NewIndex], call [Index.Set] for
// each ping and ask [Index.Nearest]; [Index.Explain] also says which cells it
// searched. Package quadtree has the same methods and adapts to crowds. Code
// that should run on either, or on Redis, takes a [Store]. So does a search
// whose filter asks a database: see [Query.FilterBatch].
//
// # Reading order
//
// Start with point.go and distance.go. Then geohash.go and
// cell.go have the grid, and cover.go and block.go the cells of a circle. The
// index is index.go and search.go, with expiry.go and tombstones.go for what it
// forgets. store.go is the contract that Redis shares, which the index_store files
// fulfil in memory. distance_series.go is only a faster form of distance.go.
//
// # Guarantees
//
//   - A search gives what a scan of every point would give, for any radius,
//     at the poles and across the antimeridian. It sees the index at one moment.
//   - A ping no newer than the id's last, or than its removal, changes nothing,
//     in whatever order concurrent calls arrive.
//   - A point older than the TTL is hidden at once, with or without [Index.Run].
//   - A filter applies before the K places are counted.
//
// # Costs
//
// Set and Remove take O(log n) under the index's one lock, which searches
// share. A search reads the points of up to nine cells at each length that it
// tries, expired ones included, and allocates only to grow dst. One character less makes
// a cell 32 times larger, so it may read many more points than it returns. A circle
// around a pole reads all the points beyond latitude 45. Of a crowd at one position,
// it reads only those that are near enough to be hits.
//
// No call holds the lock for long. A search that has read 16,384 points starts again
// on a snapshot, and expired points are freed a few at a time.
//
// A FilterBatch first sees up to 32 ids, or twice K, and up to four times as many with
// each call after that, until a batch has [MaxFilterBatch].
//
// # Limits
//
// The Earth is a sphere of radius [EarthRadius], so a distance can differ from
// the true one by about 0.5%. The index keeps positions to 1e-7 degree (about
// 1 cm) and times to 1 ms, and refuses times over [MaxAhead] ahead. By default
// it holds [DefaultMaxPoints] points and remembers a removal for
// [DefaultRememberRemovals], up to [MaxRemovals] of them. A geohash has at most
// [MaxChars] characters, and a cover at most [MaxCoverCells] cells.
package geo
