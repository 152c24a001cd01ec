package peers

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/btree"

	"github.com/gathuni/gathuni/bench/harness"
	"github.com/gathuni/gathuni/timeline"
)

// timelineTree is a capped timeline on the peer's quickest calls: Load is its
// insert for ascending keys, and a Set takes no lock.
type timelineTree struct {
	ids   btree.Set[int64]
	limit int
}

func (t *timelineTree) Add(id int64) {
	if t.ids.Load(id); t.ids.Len() > t.limit {
		t.ids.PopMin()
	}
}

func (t *timelineTree) Before(dst []int64, cursor int64, n int) []int64 {
	from := cursor - 1
	if cursor == 0 {
		from = math.MaxInt64
	}
	t.ids.Descend(from, func(id int64) bool {
		dst = append(dst, id)
		return len(dst) < n
	})
	return dst
}

func BenchmarkTimeline(b *testing.B) {
	harness.Bench(b, harness.ForTimeline("btree", func(limit int) *timelineTree { return &timelineTree{limit: limit} }))
}

func BenchmarkGrowthTimeline(b *testing.B) {
	list := func(id func(i, n int) int64) func(*testing.B, int) func() {
		return func(b *testing.B, n int) func() {
			return func() {
				l, err := timeline.NewList(n)
				scaleCheck(b, err)
				for i := range n {
					l.Add(id(i, n))
				}
				require.Equal(b, n, l.Len())
			}
		}
	}
	feed := func(id func(i, n int) int64) func(*testing.B, int) func() {
		return func(b *testing.B, n int) func() {
			return func() {
				const reader, author = 1, 2
				ctx := b.Context()
				f, err := timeline.NewMemoryFeed(nil)
				scaleCheck(b, err)
				scaleCheck(b, f.Follow(ctx, reader, author))
				timelineScroll(b, f, reader, 0) // so that posts are pushed to a cached list
				for i := range n {
					_, err := f.Post(ctx, author, id(i, n))
					scaleCheck(b, err)
				}
				timelineScroll(b, f, reader, n)
			}
		}
	}
	rising := func(i, _ int) int64 { return int64(i + 1) }
	falling := func(i, n int) int64 { return int64(n - i) }
	scaleUp(b, "list", timeline.DefaultCap, list(rising))
	scaleUp(b, "list-reversed", timeline.DefaultCap, list(falling))
	scaleUp(b, "feed-posts", 5000, feed(rising))
	scaleUp(b, "feed-reversed", 5000, feed(falling))
	scaleUp(b, "feed-followers", 3000, func(b *testing.B, n int) func() {
		return func() {
			ctx, author := b.Context(), int64(n+1)
			f, err := timeline.NewMemoryFeed(nil)
			scaleCheck(b, err)
			for i := range n {
				scaleCheck(b, f.Follow(ctx, falling(i, n), author))
			}
			_, err = f.Post(ctx, author, 1)
			scaleCheck(b, err)
			for i := range n {
				timelineScroll(b, f, rising(i, n), 1)
			}
		}
	})
}

// timelineScroll reads a home feed to its end, and checks how many posts it has.
func timelineScroll(b *testing.B, f *timeline.Feed, user int64, want int) {
	got := 0
	for q := (timeline.Query{}); ; {
		page, err := f.Home(b.Context(), user, q)
		scaleCheck(b, err)
		got += len(page.Items)
		if q.Before = page.Older; q.Before == 0 {
			break
		}
	}
	if got != want {
		b.Fatalf("the feed has %d posts, want %d", got, want)
	}
}
