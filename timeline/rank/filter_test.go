package rank_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/timeline"
	"github.com/gathuni/gathuni/timeline/rank"
)

const noisy = 3

// withNoise adds posts by an author whom the reader follows too.
func (w *world) withNoise(ids []int64) *world {
	require.NoError(w.t, w.feed.Follow(background, reader, noisy))
	for _, id := range ids {
		_, err := w.feed.Post(background, noisy, id)
		require.NoError(w.t, err)
	}
	return w
}

func TestMutedAuthorLeavesEverySourceAndThePageIsFull(t *testing.T) {
	w := newWorld(t, down(30, 1)).withNoise(down(2000, 100))
	const unknownAd = 9999 // not one of the feed's posts, so the loader decides
	r := w.ranker(rank.Options{
		Sources:   []rank.Source{{Name: "trending", Find: offer(500, 501)}},
		Sponsored: offer(502, unknownAd),
	})
	page, err := r.Page(background, reader, rank.Request{Filter: &timeline.Filter{HideAuthors: []int64{noisy}}})
	require.NoError(t, err)
	organic, sponsored := split(page.Items)
	require.Equal(t, down(30, 12), organic)
	require.Equal(t, map[int]int64{4: unknownAd}, sponsored)
}

func TestMuteReachesAScrollInProgress(t *testing.T) {
	r := newWorld(t, down(30, 1)).withNoise(down(199, 100)).ranker(rank.Options{})
	first, err := r.Page(background, reader, rank.Request{})
	require.NoError(t, err)
	mute := &timeline.Filter{HideAuthors: []int64{noisy}}
	second, err := r.Page(background, reader, rank.Request{Cursor: first.Next, Filter: mute})
	require.NoError(t, err)
	organic, _ := split(second.Items)
	require.Equal(t, down(30, 11), organic)
}

func TestSparseFilterDoesBoundedWorkAndLeadsOn(t *testing.T) {
	const posts, every = 7 * timeline.MaxScan, timeline.MaxScan / 2
	r := newWorld(t, down(posts, 1)).ranker(rank.Options{})
	var offered int
	filter := &timeline.Filter{HidePosts: func(_ context.Context, batch []timeline.Post) (hide []int64, _ error) {
		offered += len(batch)
		for _, p := range batch {
			if p.ID%every != 0 {
				hide = append(hide, p.ID)
			}
		}
		return hide, nil
	}}
	first, err := r.Page(background, reader, rank.Request{Filter: filter})
	require.NoError(t, err)
	require.Less(t, offered, 6*timeline.MaxScan)
	second, err := r.Page(background, reader, rank.Request{Cursor: first.Next, Filter: filter})
	require.NoError(t, err)
	require.Empty(t, second.Next)
	organic, _ := split(slices.Concat(first.Items, second.Items))
	require.Equal(t, slices.DeleteFunc(down(posts, 1), func(id int64) bool { return id%every != 0 }), organic)
}

func TestTimelineThatCannotFilterIsRefused(t *testing.T) {
	w := newWorld(t, down(3, 1))
	r, err := rank.New(struct{ rank.Timeline }{w.feed}, w.load, secret, nil)
	require.NoError(t, err)
	_, err = r.Page(background, reader, rank.Request{Filter: &timeline.Filter{}})
	require.ErrorIs(t, err, rank.ErrInvalid)
}

func TestAnUnfollowedAuthorLeavesAScrollInProgress(t *testing.T) {
	const olderThanTheWindow = 1
	w := newWorld(t, down(30, 2)).withNoise(append(down(199, 100), olderThanTheWindow))
	opts := rank.Options{Window: 110, Sources: []rank.Source{{Name: "friends", Find: offer(100, olderThanTheWindow)}}}
	organic, _ := split(w.scroll(opts, func(page int) int {
		if page == 1 {
			require.NoError(t, w.feed.Unfollow(background, reader, noisy))
		}
		return 20
	}))
	require.Equal(t, append(down(199, 180), down(30, 2)...), organic)
}

func TestOnlyAStrangersPostIsSuggested(t *testing.T) {
	const stranger, theirPost = 4, 50
	w := newWorld(t, down(10, 1))
	_, err := w.feed.Post(background, stranger, theirPost)
	require.NoError(t, err)
	items := w.scroll(rank.Options{
		Window: 3, Sources: []rank.Source{{Name: "trending", Find: offer(theirPost, 9, 1)}}, Sponsored: offer(60),
	}, by(2))
	require.Len(t, items, 12)
	for _, it := range items {
		require.Equal(t, it.ID == theirPost, it.Suggested, it.ID)
	}
}
