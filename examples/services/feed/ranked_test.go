package main_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
)

func TestRankedFeed(t *testing.T) {
	onBoth(t, []string{"-operator-token=" + suiteOperator}, nil, func(t *testing.T, d *servicetest.Deployment) {
		author, reader := newMember(t, d.At(0)), newMember(t, d.At(0))
		reader.put(t, followPath(author))
		ids := author.sayMany(t, 45)
		reader.sees(t, ids...)
		t.Run("scores drift", func(t *testing.T) { testDrift(t, d, reader, ids) })
		t.Run("sponsored", func(t *testing.T) { testSponsored(t, d, reader, ids) })
		t.Run("unfollow", func(t *testing.T) { testUnfollow(t, d) })
		t.Run("sources", func(t *testing.T) { testSources(t, d, reader, ids) })
	})
}

// testDrift makes a post that the reader has yet to reach the best of all, mid-scroll.
func testDrift(t *testing.T, d *servicetest.Deployment, reader member, ids []string) {
	const path = "/v1/feed?order=ranked&limit=10"
	page := reader.page(t, path, "")
	seen := page.Posts
	require.Len(t, seen, 10)
	unseen := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(postIDs(seen), id) })
	rising := unseen[len(unseen)-1]
	inParallel(t, 10, func(i int) { newMember(t, d.At(i)).put(t, likePath(rising)) })
	for _, in := range d.Instances {
		reader.on(in).seesLikes(t, rising, 10)
	}
	for i := 1; page.Next != ""; i++ {
		page = reader.on(d.At(i)).page(t, path, page.Next)
		seen = append(seen, page.Posts...)
		require.LessOrEqual(t, len(seen), len(ids))
	}
	assert.ElementsMatch(t, ids, postIDs(seen))
	for _, p := range seen {
		assert.Equal(t, "ranked", p.Source)
		assert.NotEmpty(t, p.Why)
	}
	servicetest.Eventually(t, maxLag, "a new scroll starts with the liked post", func() bool {
		return reader.page(t, path, "").Posts[0].ID == rising
	})
}

func testSponsored(t *testing.T, d *servicetest.Deployment, reader member, ids []string) {
	operator, shop := member{Client: d.At(1).As(suiteOperator)}, newMember(t, d.At(1))
	ads := shop.sayMany(t, 3)
	for _, id := range ads {
		operator.put(t, "/v1/admin/sponsored/"+id)
	}
	operator.Do(t, http.MethodPut, "/v1/admin/sponsored/1", nil).Want(http.StatusNotFound)
	slots := func() (slots []int) {
		for i, p := range reader.page(t, "/v1/feed?order=ranked&limit=20", "").Posts {
			require.Equal(t, p.Sponsored, p.Source == "sponsored")
			if p.Sponsored {
				require.Contains(t, ads, p.ID)
				slots = append(slots, i+1)
			}
		}
		return slots
	}
	servicetest.Eventually(t, maxLag, "three slots are filled", func() bool { return len(slots()) == 3 })
	assert.Equal(t, []int{4, 12, 20}, slots())
	organic := slices.DeleteFunc(reader.scroll(t, "/v1/feed?order=ranked&limit=20"), func(p feedPost) bool { return slices.Contains(ads, p.ID) })
	assert.ElementsMatch(t, ids, postIDs(organic), "sponsored posts displace none")
	assert.Equal(t, ids, postIDs(reader.home(t)), "the newest-first feed has none")

	customer := newMember(t, d.At(1))
	customer.put(t, followPath(shop))
	for _, path := range []string{"/v1/feed?order=ranked", "/v1/feed?order=newest"} {
		paid := slices.DeleteFunc(customer.scroll(t, path), func(p feedPost) bool { return !p.Sponsored })
		assert.ElementsMatch(t, ads, postIDs(paid), "a follower of the sponsor sees the mark in %s", path)
	}

	shop.remove(t, "/v1/posts/"+ads[0])
	operator.remove(t, "/v1/admin/sponsored/"+ads[1])
	operator.remove(t, "/v1/admin/sponsored/"+ads[2])
	servicetest.Eventually(t, maxLag, "the slots are empty", func() bool { return len(slots()) == 0 })
	assert.False(t, customer.read(t, ads[1]).Sponsored)
}

func testUnfollow(t *testing.T, d *servicetest.Deployment) {
	const path = "/v1/feed?order=ranked&limit=2"
	author, reader := newMember(t, d.At(0)), newMember(t, d.At(0))
	ids := author.sayMany(t, 6)
	reader.put(t, followPath(author))
	page := reader.page(t, path, "")
	reader.remove(t, followPath(author))
	require.NotEmpty(t, page.Next)
	for page.Next != "" {
		page = reader.page(t, path, page.Next)
		for _, p := range page.Posts {
			require.NotContains(t, ids, p.ID)
		}
	}
}

func testSources(t *testing.T, d *servicetest.Deployment, reader member, ids []string) {
	const path = "/v1/feed?order=ranked&limit=100"
	trending := newMember(t, d.At(0)).say(t, "by a stranger")
	inParallel(t, 3, func(i int) {
		newMember(t, d.At(i)).put(t, likePath(trending))
		reader.put(t, likePath(ids[i])) // which makes a close friend of their author
	})
	var posts []feedPost
	servicetest.Eventually(t, maxLag, "the stranger's post is offered", func() bool {
		posts = reader.scroll(t, path)
		return slices.Contains(postIDs(posts), trending)
	})
	require.ElementsMatch(t, append([]string{trending}, ids...), postIDs(posts), "a post with two sources shows once")
	assert.Contains(t, posts[slices.Index(postIDs(posts), trending)].Why, "trending")
	assert.Contains(t, posts[slices.Index(postIDs(posts), ids[0])].Why, "close friends")
	for _, p := range posts {
		assert.Equal(t, p.ID == trending, p.Suggested)
	}

	_, err := d.DB(t).ExecContext(t.Context(), `DROP TABLE sponsored`)
	require.NoError(t, err)
	servicetest.Eventually(t, maxLag, "the sponsored source fails", func() bool {
		require.Subset(t, postIDs(reader.scroll(t, path)), ids)
		return d.Metric(t, "feed_source_errors_total") > 0
	})
}
