package timeline

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/google/btree"
)

// MemoryPosts is a [Posts] that lasts as long as the process. Make one with
// [NewMemoryPosts].
type MemoryPosts struct {
	mu       sync.RWMutex
	posts    map[int64]storedPost
	byAuthor *btree.BTreeG[pair] // live posts only
	pending  *btree.BTreeG[int64]
	pulled   *btree.BTreeG[pair] // the authors, all under owner 0
	deleted  changeLog

	cacheRecord string
}

type storedPost struct {
	Post
	live bool
}

// NewMemoryPosts returns an empty store.
func NewMemoryPosts() *MemoryPosts {
	return &MemoryPosts{
		posts:    make(map[int64]storedPost),
		byAuthor: newIndex(),
		pending:  btree.NewOrderedG[int64](32),
		pulled:   newIndex(),
	}
}

// Add implements [Posts].
func (m *MemoryPosts) Add(ctx context.Context, p Post) (Post, error) {
	if err := cmp.Or(checkIDs(p.Author, p.ID), ctx.Err()); err != nil {
		return Post{}, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if old, found := m.posts[p.ID]; found {
		if old.Author != p.Author {
			return Post{}, fmt.Errorf("%w: %d", ErrConflict, p.ID)
		}
		return old.Post, nil
	}
	m.posts[p.ID] = storedPost{Post: p, live: true}
	m.byAuthor.ReplaceOrInsert(pair{p.Author, p.ID})
	m.pending.ReplaceOrInsert(p.ID)
	if p.Pulled {
		m.pulled.ReplaceOrInsert(pair{id: p.Author})
	}
	return p, nil
}

// Delete implements [Posts].
func (m *MemoryPosts) Delete(ctx context.Context, author, id int64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	p, found := m.posts[id]
	if !found || p.Author != author {
		return fmt.Errorf("%w: %d by author %d", ErrNotFound, id, author)
	}
	m.posts[id] = storedPost{Post: p.Post}
	m.byAuthor.Delete(pair{author, id})
	m.pending.Delete(id)
	m.deleted.add(id)
	return nil
}

// Get implements [Posts].
func (m *MemoryPosts) Get(ctx context.Context, ids []int64) ([]Post, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.get(ids), nil
}

func (m *MemoryPosts) get(ids []int64) []Post {
	posts := make([]Post, 0, len(ids))
	for _, id := range ids {
		if p := m.posts[id]; p.live {
			posts = append(posts, p.Post)
		}
	}
	return posts
}

// Recent implements [Posts].
func (m *MemoryPosts) Recent(ctx context.Context, authors []int64, before int64, n int) ([]Post, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	top := maxIDBelow(before)
	m.mu.RLock()
	defer m.mu.RUnlock()
	newest := List{limit: max(n, 0)}
	for _, author := range authors {
		// Once the list refuses one of an author's posts, the rest are older still.
		m.byAuthor.DescendLessOrEqual(pair{author, top}, func(p pair) bool {
			return p.owner == author && newest.Add(p.id)
		})
	}
	return m.get(newest.Before(nil, 0, n)), nil
}

// Pulled implements [Posts].
func (m *MemoryPosts) Pulled(ctx context.Context, authors []int64) ([]int64, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	var pulled []int64
	for _, author := range authors {
		if m.pulled.Has(pair{id: author}) {
			pulled = append(pulled, author)
		}
	}
	return pulled, nil
}

// PulledAuthors implements [Posts].
func (m *MemoryPosts) PulledAuthors(ctx context.Context, n int) ([]int64, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return above(m.pulled, 0, 0, n), nil
}

// Deletions implements [Posts].
func (m *MemoryPosts) Deletions(ctx context.Context, cursor string) (Changes, error) {
	if err := ctx.Err(); err != nil {
		return Changes{}, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.deleted.since(cursor), nil
}

// Pending implements [Posts].
func (m *MemoryPosts) Pending(ctx context.Context, n int) ([]Post, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	var posts []Post
	m.pending.Ascend(func(id int64) bool {
		if len(posts) >= n {
			return false
		}
		posts = append(posts, m.posts[id].Post)
		return true
	})
	return posts, nil
}

// Delivered implements [Posts].
func (m *MemoryPosts) Delivered(ctx context.Context, p Post) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.posts[p.ID].Author == p.Author {
		m.pending.Delete(p.ID)
	}
	return nil
}

// SwapCacheRecord implements [Posts].
func (m *MemoryPosts) SwapCacheRecord(ctx context.Context, old, next string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.cacheRecord == old {
		m.cacheRecord = next
	}
	return m.cacheRecord, nil
}
