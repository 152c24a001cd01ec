package sqlstore

import (
	"context"
	"fmt"

	"github.com/gathuni/gathuni/internal/batch"
	"github.com/gathuni/gathuni/internal/sqlrows"
	"github.com/gathuni/gathuni/timeline"
)

// Posts is a [timeline.Posts]. It holds ids only; keep the posts' contents in a
// table of your own, and write both in one transaction with [Posts.AddTx].
type Posts struct {
	s         *Store
	deletions *Changes
	delivered batch.Batcher[timeline.Post]
}

// Posts returns the database's post ids.
func (s *Store) Posts(ctx context.Context) (*Posts, error) {
	if err := s.migrate(ctx, "posts"); err != nil {
		return nil, err
	}
	deletions, err := s.Changes(ctx, "timeline/deletions")
	if err != nil {
		return nil, err
	}
	p := &Posts{s: s, deletions: deletions}
	p.delivered = batch.Batcher[timeline.Post]{Send: p.markDelivered, MaxSize: 500, MaxInFlight: 2, Timeout: s.batchTimeout()}
	return p, nil
}

// Add implements [timeline.Posts].
func (p *Posts) Add(ctx context.Context, post timeline.Post) (timeline.Post, error) {
	err := p.s.write(ctx, func(tx session) (err error) {
		post, err = addPost(ctx, tx, post)
		return err
	})
	if err != nil {
		return timeline.Post{}, err
	}
	return post, nil
}

// AddTx is Add in the caller's transaction, which [timeline.ErrConflict] leaves
// usable. Get the post from [timeline.Feed.Prepare] before the transaction
// begins, and call [timeline.Feed.Posted] after it commits.
func (p *Posts) AddTx(ctx context.Context, tx Tx, post timeline.Post) (timeline.Post, error) {
	q, err := p.s.in(tx)
	if err != nil {
		return timeline.Post{}, err
	}
	return addPost(ctx, q, post)
}

func addPost(ctx context.Context, q session, post timeline.Post) (timeline.Post, error) {
	if err := checkPositive(post.Author, post.ID); err != nil {
		return timeline.Post{}, err
	}
	added, err := q.exec(ctx, `INSERT INTO gathuni_posts (author, id, pulled) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		post.Author, post.ID, post.Pulled)
	if err != nil {
		return timeline.Post{}, wrap("add a post", err)
	}
	if added == 0 {
		return storedPost(ctx, q, post)
	}
	if post.Pulled {
		_, err := q.exec(ctx, `INSERT INTO gathuni_pulled_authors (author) VALUES ($1) ON CONFLICT DO NOTHING`, post.Author)
		if err != nil {
			return timeline.Post{}, wrap("add a pulled author", err)
		}
	}
	return post, nil
}

// storedPost returns the post that an earlier add stored under the same id.
func storedPost(ctx context.Context, q session, resent timeline.Post) (timeline.Post, error) {
	stored := timeline.Post{ID: resent.ID}
	err := q.queryRow(ctx, `SELECT author, pulled FROM gathuni_posts WHERE id = $1`, resent.ID).
		Scan(&stored.Author, &stored.Pulled)
	if err != nil {
		return timeline.Post{}, wrap("read a post", err)
	}
	if stored.Author != resent.Author {
		return timeline.Post{}, fmt.Errorf("%w: %d", timeline.ErrConflict, resent.ID)
	}
	return stored, nil
}

// Delete implements [timeline.Posts].
func (p *Posts) Delete(ctx context.Context, author, id int64) error {
	return p.s.write(ctx, func(tx session) error { return p.delete(ctx, tx, author, id) })
}

// DeleteTx is Delete in the caller's transaction. Call [timeline.Feed.Deleted]
// after it commits.
func (p *Posts) DeleteTx(ctx context.Context, tx Tx, author, id int64) error {
	q, err := p.s.in(tx)
	if err != nil {
		return err
	}
	return p.delete(ctx, q, author, id)
}

func (p *Posts) delete(ctx context.Context, tx session, author, id int64) error {
	n, err := tx.exec(ctx, `UPDATE gathuni_posts SET live = FALSE, pending = FALSE WHERE author = $1 AND id = $2`,
		author, id)
	if err != nil {
		return wrap("delete a post", err)
	}
	if n == 0 {
		return fmt.Errorf("%w: %d by author %d", timeline.ErrNotFound, id, author)
	}
	return p.deletions.add(ctx, tx, id)
}

// Get implements [timeline.Posts].
func (p *Posts) Get(ctx context.Context, ids []int64) ([]timeline.Post, error) {
	d := p.s.dialect
	return p.list(ctx, `SELECT id, author, pulled FROM gathuni_posts WHERE live AND id`+d.inInts("$1"), d.ints(ids))
}

// Pulled implements [timeline.Posts].
func (p *Posts) Pulled(ctx context.Context, authors []int64) ([]int64, error) {
	d := p.s.dialect
	pulled, err := queryAll(ctx, p.s.db, sqlrows.ScanOne[int64],
		`SELECT author FROM gathuni_pulled_authors WHERE author IN (SELECT value FROM `+d.intRows("$1")+` AS l)`,
		d.ints(authors))
	return pulled, wrap("read pulled authors", err)
}

// PulledAuthors implements [timeline.Posts].
func (p *Posts) PulledAuthors(ctx context.Context, n int) ([]int64, error) {
	pulled, err := queryAll(ctx, p.s.db, sqlrows.ScanOne[int64],
		`SELECT author FROM gathuni_pulled_authors ORDER BY author`+p.s.dialect.firstRows("$1"), max(n, 0))
	return pulled, wrap("read pulled authors", err)
}

// Deletions implements [timeline.Posts].
func (p *Posts) Deletions(ctx context.Context, cursor string) (timeline.Changes, error) {
	return p.deletions.Since(ctx, cursor)
}

// Pending implements [timeline.Posts].
func (p *Posts) Pending(ctx context.Context, n int) ([]timeline.Post, error) {
	return p.list(ctx, `SELECT id, author, pulled FROM gathuni_posts WHERE pending ORDER BY id`+
		p.s.dialect.firstRows("$1"), max(n, 0))
}

// Delivered implements [timeline.Posts]. Calls that arrive together share a statement.
func (p *Posts) Delivered(ctx context.Context, post timeline.Post) error {
	return wrap("mark a post delivered", p.delivered.Do(ctx, "", post))
}

func (p *Posts) markDelivered(ctx context.Context, posts []timeline.Post) error {
	ids, keys := make([]int64, len(posts)), make([][2]int64, len(posts))
	for i, post := range posts {
		ids[i], keys[i] = post.ID, [2]int64{post.Author, post.ID}
	}
	// The ids find the rows, and the keys only check their authors: "+ 0" keeps them out of the index.
	d := p.s.dialect
	_, err := p.s.exec(ctx, `UPDATE gathuni_posts SET pending = FALSE WHERE pending AND id`+d.inInts("$1")+`
		AND (author + 0, id + 0) IN (SELECT CAST(value->>0 AS BIGINT), CAST(value->>1 AS BIGINT) FROM `+d.jsonRows("$2")+`)`,
		d.ints(ids), jsonList(keys))
	return err
}

func (p *Posts) list(ctx context.Context, query string, args ...any) ([]timeline.Post, error) {
	posts, err := queryAll(ctx, p.s.db, scanPost, query, args...)
	return posts, wrap("read posts", err)
}

func scanPost(r sqlrows.Row) (post timeline.Post, err error) {
	err = r.Scan(&post.ID, &post.Author, &post.Pulled)
	return post, err
}

func checkPositive(a, b int64) error {
	if min(a, b) <= 0 {
		return fmt.Errorf("%w: user and post ids are positive, and %d is not", timeline.ErrInvalid, min(a, b))
	}
	return nil
}
