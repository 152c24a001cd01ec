package sqlstore

import (
	"context"
	"fmt"
	"iter"
	"slices"
)

// importBatch is how many edges one transaction of Import adds.
const importBatch = 50_000

// Import adds many follows, each a user and then an author. It skips those that
// are there already, and users who follow themselves. Running feeds notice within
// their Options.Recheck.
//
// It commits in batches, and memory does not grow with the number of edges. An
// error, such as timeline.ErrFull, undoes only the batch that it is in: put the
// cause right and import everything again.
func (f *Follows) Import(ctx context.Context, edges iter.Seq2[int64, int64]) error {
	if edges == nil {
		return fmt.Errorf("%w: the edges are nil", ErrInvalid)
	}
	var batch []intPair
	for user, author := range edges {
		if err := checkPositive(user, author); err != nil {
			return err
		}
		if batch = append(batch, intPair{user, author}); len(batch) == importBatch {
			if err := f.addEdges(ctx, batch); err != nil {
				return err
			}
			batch = batch[:0]
		}
	}
	return f.addEdges(ctx, batch)
}

func (f *Follows) addEdges(ctx context.Context, edges []intPair) error {
	edges = slices.DeleteFunc(edges, func(e intPair) bool { return e[0] == e[1] })
	// Imports that overlap meet their edges in the same order, and cannot deadlock.
	slices.SortFunc(edges, func(a, b intPair) int { return slices.Compare(a[:], b[:]) })
	list := jsonList(edges)
	return f.s.write(ctx, func(tx session) error {
		added, err := queryAll(ctx, tx, scanPair, `
			INSERT INTO gathuni_follows (user_id, author) SELECT a, b FROM `+f.s.dialect.pairRows("$1")+` WHERE TRUE
			ON CONFLICT DO NOTHING RETURNING user_id, author`, list)
		if err != nil {
			return wrap("import follows", err)
		}
		return f.count(ctx, tx, degrees(added, 0), degrees(added, 1), 0)
	})
}

// degrees returns each id at one end of the edges, with its number of edges.
func degrees(edges []intPair, end int) []intPair {
	counts := map[int64]int64{}
	for _, e := range edges {
		counts[e[end]]++
	}
	pairs := make([]intPair, 0, len(counts))
	for id, n := range counts {
		pairs = append(pairs, intPair{id, n})
	}
	return pairs
}
