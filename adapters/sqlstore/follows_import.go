package sqlstore

import (
	"context"
	"fmt"
	"iter"

	"github.com/gathuni/gathuni/internal/sqlrows"
)

// importBatch is how many edges one transaction of Import adds.
const importBatch = 50_000

type edge struct {
	User   int64 `json:"user"`
	Author int64 `json:"author"`
}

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
	var batch []edge
	for user, author := range edges {
		if err := checkPositive(user, author); err != nil {
			return err
		}
		if user != author {
			batch = append(batch, edge{user, author})
		}
		if len(batch) == importBatch {
			if err := f.addEdges(ctx, batch); err != nil {
				return err
			}
			batch = batch[:0]
		}
	}
	return f.addEdges(ctx, batch)
}

func (f *Follows) addEdges(ctx context.Context, edges []edge) error {
	list := jsonList(edges)
	return f.s.write(ctx, func(tx session) error {
		// Imports that overlap meet their edges in the same order, and cannot deadlock.
		added, err := queryAll(ctx, tx, scanEdge, `
			INSERT INTO gathuni_follows (user_id, author)
			SELECT CAST(value->>'user' AS BIGINT), CAST(value->>'author' AS BIGINT)
			FROM `+f.s.dialect.jsonRows("$1")+` WHERE TRUE ORDER BY 1, 2
			ON CONFLICT DO NOTHING RETURNING user_id, author`, list)
		if err != nil {
			return wrap("import follows", err)
		}
		byUser, byAuthor := map[int64]int64{}, map[int64]int64{}
		for _, e := range added {
			byUser[e.User]++
			byAuthor[e.Author]++
		}
		return f.addCounts(ctx, tx, byUser, byAuthor, 0)
	})
}

func scanEdge(rows sqlrows.Row) (e edge, err error) {
	err = rows.Scan(&e.User, &e.Author)
	return e, err
}
