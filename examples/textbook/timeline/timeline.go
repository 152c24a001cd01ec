// Package timeline builds home feeds by fan-out on write. Each reader has a list of the
// newest post ids, and a post goes to every follower's list at once, so reading is cheap.
//
// It serves one goroutine. A feed ends at its cap and starts with no older posts, and an
// author with millions of followers makes everyone else wait.
//
// The real package, gathuni/timeline, reads a celebrity's posts instead of pushing them, fans
// out in batches, and goes to the database for whatever a list lacks. Its list is a ring, in which
// one write both adds and trims, and adds an id about 20 times as fast.
package timeline

import "slices"

// A List holds the largest ids that it has been given. A larger id is a newer post.
type List struct {
	ids   []int64 // newest first
	limit int
}

// NewList returns a list that keeps limit ids.
func NewList(limit int) *List { return &List{limit: limit} }

// Add puts id in its place, and drops the oldest id if there is no room for it.
func (l *List) Add(id int64) {
	i := 0
	for i < len(l.ids) && l.ids[i] > id { // a post may arrive late
		i++
	}
	if i < len(l.ids) && l.ids[i] == id { // or twice
		return
	}
	l.ids = slices.Insert(l.ids, i, id)
	l.ids = l.ids[:min(len(l.ids), l.limit)]
}

// Before puts in dst, which is empty, up to n ids below cursor. Cursor 0 starts at the top. The
// last id of a page is the cursor for the next: unlike an offset, new posts do not shift it.
func (l *List) Before(dst []int64, cursor int64, n int) []int64 {
	for _, id := range l.ids {
		if len(dst) == n {
			break
		}
		if cursor == 0 || id < cursor {
			dst = append(dst, id)
		}
	}
	return dst
}

// A Feed holds everyone's home list.
type Feed struct {
	limit     int
	followers map[string][]string // by author
	homes     map[string]*List    // by reader
}

// NewFeed returns a feed whose lists keep limit ids.
func NewFeed(limit int) *Feed {
	return &Feed{limit: limit, followers: map[string][]string{}, homes: map[string]*List{}}
}

// Follow sends author's posts to reader from now on.
func (f *Feed) Follow(reader, author string) {
	f.followers[author] = append(f.followers[author], reader)
}

// Post is the fan-out: one write for each follower.
func (f *Feed) Post(author string, id int64) {
	for _, reader := range f.followers[author] {
		f.Home(reader).Add(id)
	}
}

// Home returns reader's list.
func (f *Feed) Home(reader string) *List {
	if f.homes[reader] == nil {
		f.homes[reader] = NewList(f.limit)
	}
	return f.homes[reader]
}
