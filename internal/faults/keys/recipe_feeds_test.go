package keys_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/internal/testkit/check"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/kgs"
	"github.com/gathuni/gathuni/timeline"
)

const reader, author, pageSize = 1, 2, 20

// A feed is the reader's view of the author.
type feed struct {
	post func(id int64)
	page func(before int64) []int64
}

// usualFeed pushes to a sorted set scored by id, and rebuilds it if a read finds none.
func usualFeed(t *testing.T, client *redis.Client) feed {
	ctx, database := t.Context(), []int64{}
	push := func(id int64) {
		require.NoError(t, client.ZAdd(ctx, "home", redis.Z{Score: float64(id), Member: id}).Err())
	}
	return feed{
		post: func(id int64) { database = append(database, id); push(id) },
		page: func(before int64) (ids []int64) {
			if sure(client.Exists(ctx, "home").Result())(t) == 0 {
				for _, id := range database {
					push(id)
				}
			}
			top := "+inf"
			if before != 0 {
				top = "(" + strconv.FormatInt(before, 10)
			}
			ids, err := client.Do(ctx, "ZREVRANGEBYSCORE", "home", top, "-inf", "LIMIT", 0, pageSize).Int64Slice()
			require.NoError(t, err)
			return ids
		},
	}
}

func libraryFeed(t *testing.T, client *redis.Client) feed {
	ctx, cache := t.Context(), sure(sure(redisstore.New(client, nil))(t).Timelines(nil))(t)
	f := sure(timeline.New(timeline.NewMemoryPosts(), timeline.NewMemoryFollows(), cache, nil))(t)
	require.NoError(t, f.Follow(ctx, reader, author))
	return feed{
		post: func(id int64) { sure(f.Post(ctx, author, id))(t) },
		page: func(before int64) (ids []int64) {
			for _, p := range sure(f.Home(ctx, reader, timeline.Query{Before: before, Limit: pageSize}))(t).Items {
				ids = append(ids, p.ID)
			}
			require.Zero(t, f.Stats().CacheErrors, "pages come through Redis")
			return ids
		},
	}
}

// feedStory posts 100 consecutive ids, perhaps with an eviction before the last,
// and checks a scroll from top to bottom.
func feedStory(t *testing.T, open func(*testing.T, *redis.Client) feed, first int64, evict bool) error {
	client := dialRedis(t, servers.StartRedis(t))
	f, posts, scrolled := open(t, client), []int64{}, []int64{}
	require.Empty(t, f.page(0))
	for i := range int64(100) {
		if evict && i == 99 {
			require.NoError(t, client.FlushAll(t.Context()).Err())
		}
		f.post(first + i)
		posts = append(posts, first+i)
	}
	for page := f.page(0); len(page) > 0 && len(scrolled) <= len(posts); page = f.page(page[len(page)-1]) {
		scrolled = append(scrolled, page...)
	}
	return check.Feeds(map[int64][]int64{reader: scrolled}, map[int64][]int64{reader: {author}}, map[int64][]int64{author: posts})
}

func TestRecipeIDsAsSortedSetScores(t *testing.T) {
	require.NoError(t, feedStory(t, usualFeed, 1, false), "small ids hide the fault")
	first := kgs.MinID(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	caught(t, feedStory(t, usualFeed, first, false), "20 posts of 100")
	require.NoError(t, feedStory(t, libraryFeed, first, false))
}

func TestRecipeFanOutOntoAnEvictedTimeline(t *testing.T) {
	caught(t, feedStory(t, usualFeed, 1, true), "1 posts of 100")
	require.NoError(t, feedStory(t, libraryFeed, 1, true))
}
