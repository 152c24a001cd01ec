package check

import (
	"fmt"
	"slices"
)

// Feeds checks that each feed, read to its end, is the pull-only answer: the live
// posts of the authors whom the reader follows, newest first, each once. Feeds
// and follows are by reader, and posts by author, in any order. Where readers see
// their own posts, list each among their own follows.
func Feeds(feeds, follows, posts map[int64][]int64) error {
	var found []string
	compare := func(reader int64) {
		var want []int64
		for _, author := range follows[reader] {
			want = append(want, posts[author]...)
		}
		slices.Sort(want)
		want = slices.Compact(want)
		slices.Reverse(want)
		got := feeds[reader]
		if slices.Equal(got, want) {
			return
		}
		at := 0
		for at < min(len(got), len(want)) && got[at] == want[at] {
			at++
		}
		found = append(found, fmt.Sprintf("reader %d has %d posts of %d, and from place %d %v, not %v",
			reader, len(got), len(want), at, got[at:min(at+3, len(got))], want[at:min(at+3, len(want))]))
	}
	for reader := range union(feeds, follows) {
		compare(reader)
	}
	return verdict("unlike the pull-only feed", found)
}
