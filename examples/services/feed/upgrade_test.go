package main_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/internal/testkit/released"
)

func TestReleasedDataFolder(t *testing.T) {
	t.Parallel()
	released.Each(t, func(t *testing.T, data released.Data) {
		old := released.Facts[map[string]string](t, data, "feed")
		d := servicetest.Embedded(t)
		d.Flags["data"] = data.Unpack(t, "feed")
		in := d.Start()
		reader := in.As(old["reader"])

		type post struct {
			ID      string `json:"post_id"`
			Caption string
			Likes   int `json:"like_count"`
			Images  []struct {
				Thumbnail string `json:"thumbnail_url"`
			}
		}
		page := func(path string) []post {
			return servicetest.Decode[struct{ Posts []post }](reader.Get(t, path).Want(http.StatusOK)).Posts
		}
		posts := page("/v1/feed")
		require.Len(t, posts, 2)
		assert.Equal(t, old["second"], posts[0].ID)
		first := posts[1]
		assert.Equal(t, old["first"], first.ID)
		assert.Equal(t, "প্রথম", first.Caption)
		assert.Equal(t, 1, first.Likes)
		require.Len(t, first.Images, 1)
		assert.NotEmpty(t, in.Get(t, first.Images[0].Thumbnail).Want(http.StatusOK).Body)
		assert.Equal(t, []post{first}, page("/v1/feed?cursor="+old["cursor"]))

		third := in.As(old["author"]).Post(t, "/v1/posts", servicetest.JSON{"caption": "third"}).Want(http.StatusCreated).Field("post_id")
		servicetest.Eventually(t, time.Minute, "the new post is delivered", func() bool { return len(page("/v1/feed")) == 3 })
		assert.Equal(t, third, page("/v1/feed")[0].ID)
	})
}
