package check_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/testkit/check"
)

func TestFeedsMustMatchInFullAndInOrder(t *testing.T) {
	follows, posts := map[int64][]int64{1: {2, 3}}, map[int64][]int64{2: {10, 30}, 3: {20}, 4: {40}}
	require.NoError(t, check.Feeds(map[int64][]int64{1: {30, 20, 10}, 9: nil}, follows, posts))
	for name, feeds := range map[string]map[int64][]int64{
		"unread":       {},
		"short":        {1: {30, 20}},
		"repeated":     {1: {30, 20, 20, 10}},
		"out of order": {1: {20, 30, 10}},
		"unfollowed":   {1: {30, 20, 10}, 9: {40}},
	} {
		require.Error(t, check.Feeds(feeds, follows, posts), name)
	}
}

func TestCountsSeeKeysOfEitherSide(t *testing.T) {
	require.NoError(t, check.Counts(map[int]int64{1: 0}, nil))
	require.Error(t, check.Counts(map[int]int64{1: 1}, nil))
	require.Error(t, check.Counts(nil, map[int]int64{1: 1}))
}

func TestClicksBoundTheLossOfAllKeysTogether(t *testing.T) {
	sent, acknowledged := map[int]int64{1: 12, 2: 2}, map[int]int64{1: 10, 2: 2}
	require.NoError(t, check.Clicks(map[int]int64{1: 9}, sent, acknowledged, 3))
	require.Error(t, check.Clicks(map[int]int64{1: 9}, sent, acknowledged, 2))
	require.Error(t, check.Clicks(map[int]int64{1: 12}, sent, acknowledged, 1), "one key's surplus hides no loss")
	require.Error(t, check.Clicks(map[int]int64{1: 13, 2: 2}, sent, acknowledged, 100))
	require.Error(t, check.Clicks(map[int]int64{3: 1}, sent, acknowledged, 100))
}
