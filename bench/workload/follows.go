package workload

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
)

// A Follow says that one user follows another.
type Follow struct{ Follower, Followee int64 }

// A Graph is a set of users, numbered from 1 to Users, and who follows whom.
type Graph struct {
	Users int
	// Follows holds no repeat and nobody who follows themselves.
	Follows []Follow
	// Skipped counts the repeats and self-follows that the input had.
	Skipped int
}

// PowerLawFollows returns a graph in which each user makes perUser draws of
// someone to follow. User 1 is the most followed, and the rest fall off by a
// power law.
func PowerLawFollows(seed uint64, users, perUser int) (Graph, error) {
	if users < 2 || perUser < 1 || perUser > MaxRecords/users {
		return Graph{}, fmt.Errorf("%w: want 2 or more users and 1 to %d follows in all", ErrInvalid, MaxRecords)
	}
	popular := rand.NewZipf(rand.New(rand.NewPCG(seed, 0)), 1.1, 1, uint64(users-1))
	g := Graph{Users: users}
	for follower := range int64(users) {
		for range perUser {
			g.Follows = append(g.Follows, Follow{follower + 1, int64(popular.Uint64()) + 1})
		}
	}
	g.sortAndDeduplicate()
	g.Skipped = 0
	return g, nil
}

// sortAndDeduplicate sorts the follows and drops repeats and self-follows.
func (g *Graph) sortAndDeduplicate() {
	before := len(g.Follows)
	slices.SortFunc(g.Follows, func(a, b Follow) int {
		return cmp.Or(cmp.Compare(a.Follower, b.Follower), cmp.Compare(a.Followee, b.Followee))
	})
	g.Follows = slices.Compact(g.Follows)
	g.Follows = slices.DeleteFunc(g.Follows, func(f Follow) bool { return f.Follower == f.Followee })
	g.Skipped = before - len(g.Follows)
}
