package sqlstore_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/adapters/storetest"
	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/kgs"
	"github.com/gathuni/gathuni/timeline"
)

// sure unwraps a result that no fault in the test can touch.
func sure[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// conforms runs a suite on both backends.
func conforms[S any](t *testing.T, suite func(*testing.T, func(*testing.T) S), part func(context.Context, *sqlstore.Store) (S, error)) {
	t.Parallel()
	eachBackend(t, func(t *testing.T, b backend) {
		suite(t, func(t *testing.T) S {
			s, err := part(t.Context(), b.open(t))
			require.NoError(t, err)
			return s
		})
	})
}

func TestRangesContract(t *testing.T) {
	conforms(t, storetest.RangeStore, func(ctx context.Context, s *sqlstore.Store) (kgs.RangeStore, error) {
		return s.Ranges(ctx, "links")
	})
}

func TestKeyPoolContract(t *testing.T) {
	conforms(t, storetest.PoolStore, func(ctx context.Context, s *sqlstore.Store) (kgs.PoolStore, error) {
		return s.KeyPool(ctx, "links")
	})
}

func TestNodesContract(t *testing.T) {
	conforms(t, storetest.NodeStore, func(ctx context.Context, s *sqlstore.Store) (kgs.NodeStore, error) {
		return s.Nodes(ctx)
	})
}

func TestSinkContract(t *testing.T) {
	conforms(t, storetest.CounterSink, func(ctx context.Context, s *sqlstore.Store) (counter.Sink, error) {
		return s.Sink(ctx, "views")
	})
}

func TestMarksContract(t *testing.T) {
	conforms(t, storetest.MarkStore, func(ctx context.Context, s *sqlstore.Store) (counter.MarkStore, error) {
		return s.Marks(ctx, "likes")
	})
}

func TestBucketsContract(t *testing.T) {
	conforms(t, storetest.BucketStore, func(ctx context.Context, s *sqlstore.Store) (counter.BucketStore, error) {
		return s.Buckets(ctx, "clicks")
	})
}

func TestPostsContract(t *testing.T) {
	conforms(t, storetest.TimelinePosts, func(ctx context.Context, s *sqlstore.Store) (timeline.Posts, error) {
		return s.Posts(ctx)
	})
}

func TestFollowsContract(t *testing.T) {
	conforms(t, storetest.TimelineFollows, func(ctx context.Context, s *sqlstore.Store) (timeline.Follows, error) {
		return s.Follows(ctx)
	})
}
