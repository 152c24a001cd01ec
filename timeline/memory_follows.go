package timeline

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/google/btree"
)

// A pair is a row of a two-column index, such as (author, follower).
type pair struct{ owner, id int64 }

func newIndex() *btree.BTreeG[pair] {
	return btree.NewG(32, func(a, b pair) bool {
		return a.owner < b.owner || a.owner == b.owner && a.id < b.id
	})
}

// above returns the first n of owner's ids that are larger than after.
func above(index *btree.BTreeG[pair], owner, after int64, n int) []int64 {
	var ids []int64
	index.AscendGreaterOrEqual(pair{owner, after}, func(p pair) bool {
		if p.owner != owner || len(ids) >= n {
			return false
		}
		if p.id > after {
			ids = append(ids, p.id)
		}
		return true
	})
	return ids
}

// MemoryFollows is a [Follows] that lasts as long as the process. Make one
// with [NewMemoryFollows].
type MemoryFollows struct {
	mu                   sync.RWMutex
	following, followers *btree.BTreeG[pair]
	users                map[int64]userRecord
	changed              changeLog
}

type userRecord struct {
	Counts
	version, followersVersion int64
}

// NewMemoryFollows returns an empty graph.
func NewMemoryFollows() *MemoryFollows {
	return &MemoryFollows{following: newIndex(), followers: newIndex(), users: make(map[int64]userRecord)}
}

// Follow implements [Follows].
func (m *MemoryFollows) Follow(ctx context.Context, user, author int64) error {
	if err := cmp.Or(checkIDs(user, author), ctx.Err()); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.following.Has(pair{user, author}) {
		return nil
	}
	if m.users[user].Following >= MaxFollowing {
		return fmt.Errorf("%w: the limit is %d", ErrFull, MaxFollowing)
	}
	m.following.ReplaceOrInsert(pair{user, author})
	m.followers.ReplaceOrInsert(pair{author, user})
	m.count(user, author, 1)
	return nil
}

// Unfollow implements [Follows].
func (m *MemoryFollows) Unfollow(ctx context.Context, user, author int64) error {
	if err := cmp.Or(checkIDs(user, author), ctx.Err()); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, found := m.following.Delete(pair{user, author}); found {
		m.followers.Delete(pair{author, user})
		m.count(user, author, -1)
	}
	return nil
}

func (m *MemoryFollows) count(user, author, change int64) {
	u := m.users[user]
	u.Following += change
	u.version++
	m.users[user] = u
	m.changed.add(user)

	a := m.users[author]
	a.Followers += change
	a.followersVersion++
	m.users[author] = a
}

// Following implements [Follows].
func (m *MemoryFollows) Following(ctx context.Context, user int64) (Following, error) {
	if err := ctx.Err(); err != nil {
		return Following{}, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return Following{Authors: above(m.following, user, 0, MaxFollowing), Version: m.users[user].version}, nil
}

// FollowChanges implements [Follows].
func (m *MemoryFollows) FollowChanges(ctx context.Context, cursor string) (Changes, error) {
	if err := ctx.Err(); err != nil {
		return Changes{}, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.changed.since(cursor), nil
}

// Followers implements [Follows].
func (m *MemoryFollows) Followers(ctx context.Context, author, after int64, n int) ([]int64, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return above(m.followers, author, after, n), nil
}

// FollowersVersion implements [Follows].
func (m *MemoryFollows) FollowersVersion(ctx context.Context, author int64) (int64, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.users[author].followersVersion, nil
}

// Counts implements [Follows].
func (m *MemoryFollows) Counts(ctx context.Context, user int64) (Counts, error) {
	if err := ctx.Err(); err != nil {
		return Counts{}, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.users[user].Counts, nil
}
