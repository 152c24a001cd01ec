package main_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/timeline"
)

const suiteOperator = "operator-token-of-the-tests"

// TestService holds the tests that can share a deployment.
func TestService(t *testing.T) {
	args := []string{"-celebrity-followers=2", "-operator-token=" + suiteOperator}
	onBoth(t, args, nil, func(t *testing.T, d *servicetest.Deployment) {
		for name, test := range map[string]func(*testing.T, *servicetest.Deployment){
			"names": testNames, "bad input": testBadInput, "tokens": testTokens, "idempotent posts": testIdempotentPosts,
			"follow and delete": testFollowAndDelete, "past the cap": testPastTheCap, "cursors": testCursors,
			"threshold": testThreshold, "likes": testLikes, "refresh": testRefresh,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, d)
			})
		}
	})
}

func testNames(t *testing.T, d *servicetest.Deployment) {
	signUp := func(i int, name string) *servicetest.Response {
		return d.At(i).Post(t, "/v1/users", servicetest.JSON{"name": name})
	}
	for _, name := range []string{"Trisha", "তৃষা", "a.b-c_1", strings.Repeat("ক", 40)} {
		token := signUp(0, name).Want(http.StatusCreated).Field("token")
		assert.Equal(t, name, d.At(1).As(token).Get(t, "/v1/me").Want(http.StatusOK).Field("name"))
		assert.Equal(t, name, d.At(1).As(token).Get(t, "/v1/users/"+url.PathEscape(name)).Want(http.StatusOK).Field("name"))
		signUp(1, strings.ToUpper(name)).Want(http.StatusConflict)
	}
	// Each has a joiner, and then comes the name that it could be taken for.
	for name, twin := range map[string]string{
		"র\u200d্যাম": "র্যাম", "উদ্\u200cযাপন": "উদ্যাপন", "হঠাত্\u200d": "হঠাৎ", "ශ්\u200dරී": "ශ්රී", "علی\u200cرضا": "علیرضا",
	} {
		signUp(0, name).Want(http.StatusCreated)
		signUp(1, twin).Want(http.StatusConflict)
		assert.Equal(t, name, d.At(1).Get(t, "/v1/users/"+url.PathEscape(twin)).Want(http.StatusOK).Field("name"))
	}
	for _, name := range []string{
		"", "..", "a b", "a/b", "<b>", "a\x00", strings.Repeat("a", 41),
		"\u200d", "\u200dর্যাম", "a\u200db", "রাম\u200c", "র\u200d\u200d্যাম", "a\u200bb", "a\u202eb", // invisible
		"\u3164", "a\u034fb", "a\ufe0f", "p\u0430ul", "\u039fmar",
	} {
		assert.Equal(t, "name", signUp(0, name).Want(http.StatusBadRequest).Field("field"), "%+q", name)
	}
}

// testRefresh changes posts on one instance while the other has them all in memory.
func testRefresh(t *testing.T, d *servicetest.Deployment) {
	author, reader := newMember(t, d.At(0)), newMember(t, d.At(1))
	liked, deleted := author.say(t, "to be liked"), author.say(t, "to be deleted")
	author.put(t, likePath(liked))
	refresh := func() []feedPost { return reader.page(t, "/v1/posts?ids="+liked+",1,"+deleted, "").Posts }
	require.Equal(t, []string{liked, deleted}, postIDs(refresh()))

	reader.on(d.At(0)).put(t, likePath(liked))
	author.remove(t, "/v1/posts/"+deleted)
	servicetest.Eventually(t, maxLag, "the like and the delete show", func() bool {
		posts := refresh()
		return len(posts) == 1 && posts[0].Liked && posts[0].Likes == 2
	})
	reader.remove(t, likePath(liked))
	own := refresh()[0]
	assert.Equal(t, 1, own.Likes, "one's own change shows at once")
	assert.False(t, own.Liked)

	reader.Get(t, "/v1/posts?ids="+strings.Repeat("1,", 99)+"1").Want(http.StatusOK)
	for _, ids := range []string{"", "x", "1,", strings.Repeat("1,", 100) + "1"} {
		reader.Get(t, "/v1/posts?ids="+ids).Want(http.StatusBadRequest)
	}
}

func testBadInput(t *testing.T, d *servicetest.Deployment) {
	user := newMember(t, d.At(0))
	for _, body := range []any{
		"", "{", `{"caption":1}`, `{"caption":"a","extra":1}`, `{"caption":""}`, `{"caption":"a\u0000"}`,
		`{"media_ids":["1","2","3","4","5"]}`, servicetest.JSON{"caption": strings.Repeat("a", 2201)},
	} {
		user.Post(t, "/v1/posts", body).Want(http.StatusBadRequest)
	}
	user.Post(t, "/v1/posts", servicetest.JSON{"caption": strings.Repeat("a", 100_000)}).Want(http.StatusRequestEntityTooLarge)
	for _, query := range []string{"limit=-1", "limit=x", "limit=1000000", "cursor=x", "order=best", "order=ranked&cursor=x"} {
		user.Get(t, "/v1/feed?"+query).Want(http.StatusBadRequest)
	}
	for _, path := range []string{"/v1/posts/1", "/v1/posts/x", "/v1/posts/99999999999999999999", "/v1/users/nobody", "/v1/users/nobody/posts"} {
		user.Get(t, path).Want(http.StatusNotFound)
	}
	for _, path := range []string{likePath("1"), "/v1/users/nobody/follow"} {
		user.Do(t, http.MethodPut, path, nil).Want(http.StatusNotFound)
	}
	assert.Empty(t, user.home(t))
	for _, caption := range []string{"<script>'; --\n\"🏏\"", strings.Repeat("ক", 2200)} {
		assert.Equal(t, caption, user.on(d.At(1)).read(t, user.say(t, caption)).Caption)
	}
}

func testTokens(t *testing.T, d *servicetest.Deployment) {
	author, other := newMember(t, d.At(0)), newMember(t, d.At(1))
	id := author.say(t, "mine")
	author.put(t, likePath(id))
	author.put(t, followPath(other))
	sponsor := "/v1/admin/sponsored/" + id
	for _, route := range []string{
		"GET /v1/me", "GET /v1/feed", "GET /v1/feed?order=ranked", "POST /v1/posts", "POST /v1/media/upload-url",
		"DELETE /v1/posts/" + id, "PUT " + likePath(id), "DELETE " + likePath(id),
		"PUT " + followPath(author), "DELETE " + followPath(author), "PUT " + sponsor, "DELETE " + sponsor,
	} {
		method, path, _ := strings.Cut(route, " ")
		d.At(0).Do(t, method, path, nil).Want(http.StatusUnauthorized)
		if path != sponsor {
			d.At(0).As("unknown").Do(t, method, path, nil).Want(http.StatusUnauthorized)
		}
	}
	other.Do(t, http.MethodDelete, "/v1/posts/"+id, nil).Want(http.StatusForbidden)
	for _, method := range []string{http.MethodPut, http.MethodDelete} {
		assert.Contains(t, []int{http.StatusUnauthorized, http.StatusForbidden}, author.Do(t, method, sponsor, nil).Status)
	}

	// The other routes act on the token's own user, whoever that is.
	other.remove(t, likePath(id))
	other.remove(t, followPath(other))
	assert.True(t, author.read(t, id).Liked)
	assert.Contains(t, string(author.Get(t, "/v1/users/"+other.name).Body), `"followed":true`)
	assert.Empty(t, other.home(t))
	for _, viewer := range []member{other, {Client: d.At(0).Client}} {
		assert.False(t, viewer.read(t, id).Liked)
		posts := viewer.scroll(t, "/v1/users/"+author.name+"/posts?limit=5")
		require.Equal(t, []string{id}, postIDs(posts))
		assert.False(t, posts[0].Liked)
	}
	assert.NotContains(t, d.Logs(), author.token)
}

func testIdempotentPosts(t *testing.T, d *servicetest.Deployment) {
	author, other := newMember(t, d.At(0)), newMember(t, d.At(0))
	send := func(m member, i int, key, caption string) *servicetest.Response {
		return m.on(d.At(i)).With("Idempotency-Key", key).Post(t, "/v1/posts", servicetest.JSON{"caption": caption})
	}
	first := send(author, 0, "resent", "once").Want(http.StatusCreated)
	assert.JSONEq(t, string(first.Body), string(send(author, 1, "resent", "once").Want(http.StatusCreated).Body))
	send(author, 1, "resent", "another body").Want(http.StatusConflict)
	assert.NotEqual(t, first.Field("post_id"), send(other, 0, "resent", "once").Want(http.StatusCreated).Field("post_id"))

	raced := make([]string, 16)
	inParallel(t, len(raced), func(i int) { raced[i] = send(author, i, "raced", "once").Want(http.StatusCreated).Field("post_id") })
	require.Len(t, slices.Compact(raced), 1)
	assert.Equal(t, newestFirst([]string{raced[0], first.Field("post_id")}), postIDs(author.home(t)))
}

func testFollowAndDelete(t *testing.T, d *servicetest.Deployment) {
	author, reader := newMember(t, d.At(0)), newMember(t, d.At(1))
	require.Empty(t, author.home(t))
	require.Empty(t, reader.home(t))
	old := author.say(t, "before the follow")
	require.Equal(t, []string{old}, postIDs(author.on(d.At(1)).home(t)), "one's own post shows at once")

	reader.put(t, followPath(author))
	reader.put(t, followPath(author))
	require.Equal(t, []string{old}, postIDs(reader.home(t)), "a follow brings older posts at once")
	assert.Contains(t, string(author.Get(t, "/v1/me").Body), `"followers":1,`)
	fresh := author.say(t, "after the follow")
	top := reader.sees(t, fresh, old)[0]
	assert.Equal(t, author.name, top.Author.Name)
	assert.Equal(t, "after the follow", top.Caption)

	author.remove(t, "/v1/posts/"+fresh)
	author.Get(t, "/v1/posts/"+fresh).Want(http.StatusNotFound)
	assert.Equal(t, []string{old}, postIDs(author.home(t)))
	reader.sees(t, old)
	servicetest.Eventually(t, maxLag, "the post is gone", func() bool { return reader.Get(t, "/v1/posts/"+fresh).Status == http.StatusNotFound })
	reader.Do(t, http.MethodPut, likePath(fresh), nil).Want(http.StatusNotFound)

	reader.remove(t, followPath(author))
	reader.remove(t, followPath(author))
	assert.Empty(t, reader.home(t))
	reader.on(d.At(0)).sees(t)
}

func testPastTheCap(t *testing.T, d *servicetest.Deployment) {
	author, reader := newMember(t, d.At(0)), newMember(t, d.At(1))
	reader.put(t, followPath(author))
	require.Empty(t, reader.home(t))
	ids := author.sayMany(t, timeline.DefaultCap+120)
	reader.sees(t, ids...)
	assert.Equal(t, ids, postIDs(reader.scroll(t, "/v1/users/"+author.name+"/posts?limit=97")))
}

func testCursors(t *testing.T, d *servicetest.Deployment) {
	const path = "/v1/feed?limit=2"
	user, other := newMember(t, d.At(0)), newMember(t, d.At(0))
	ids := user.sayMany(t, 4)
	first := user.page(t, path, "")
	fresh := user.say(t, "between two pages")
	last := user.on(d.At(1)).page(t, path, first.Next)
	assert.Equal(t, ids, postIDs(append(first.Posts, last.Posts...)))
	assert.Empty(t, last.Next)
	assert.Contains(t, postIDs(user.page(t, path, first.Newer).Posts), fresh)

	ranked := user.page(t, path+"&order=ranked", "").Next
	other.Get(t, path+"&cursor="+first.Next).Want(http.StatusBadRequest)
	other.Get(t, path+"&order=ranked&cursor="+ranked).Want(http.StatusBadRequest)
	user.Get(t, path+"&order=ranked&cursor="+first.Next).Want(http.StatusBadRequest)
	user.Get(t, path+"&cursor="+ranked).Want(http.StatusBadRequest)
}

func testThreshold(t *testing.T, d *servicetest.Deployment) {
	author, reader, third := newMember(t, d.At(0)), newMember(t, d.At(1)), newMember(t, d.At(0))
	reader.put(t, followPath(author))
	newMember(t, d.At(0)).put(t, followPath(author))
	require.Empty(t, reader.home(t))
	at := author.say(t, "at the threshold")
	third.put(t, followPath(author))
	assert.Contains(t, string(author.Get(t, "/v1/me").Body), `"celebrity":true`)
	above := author.say(t, "above it")
	third.sees(t, above, at)
	third.remove(t, followPath(author))
	below := author.say(t, "back under it")
	posts := reader.sees(t, below, above, at)
	assert.Equal(t, []string{"pushed", "pulled", "pushed"}, []string{posts[0].Source, posts[1].Source, posts[2].Source})
}

func testLikes(t *testing.T, d *servicetest.Deployment) {
	author := newMember(t, d.At(0))
	id := author.say(t, "like this")
	inParallel(t, 12, func(i int) {
		fan := newMember(t, d.At(i))
		inParallel(t, 4, func(j int) { fan.on(d.At(j)).put(t, likePath(id)) })
		assert.True(t, fan.read(t, id).Liked)
		if i%3 == 0 {
			inParallel(t, 4, func(j int) { fan.on(d.At(j)).remove(t, likePath(id)) })
			assert.False(t, fan.read(t, id).Liked)
		}
	})
	author.put(t, likePath(id))
	for _, in := range d.Instances {
		author.on(in).seesLikes(t, id, 9)
	}
	assert.Equal(t, 9, author.home(t)[0].Likes)
	assert.True(t, author.home(t)[0].Liked)
}

func TestADeletedPostLosesItsLikes(t *testing.T) {
	onBoth(t, []string{"-cleanup-interval=100ms"}, nil, func(t *testing.T, d *servicetest.Deployment) {
		db, author := d.DB(t), newMember(t, d.At(0))
		number := func(query string, args ...any) (n int) {
			require.NoError(t, db.QueryRowContext(t.Context(), query, args...).Scan(&n))
			return n
		}
		left := func() int {
			return number(`SELECT (SELECT count(*) FROM gathuni_marks) + (SELECT count(*) FROM interactions)`)
		}
		kept, small, viral := author.say(t, "kept"), author.say(t, "small"), author.say(t, "viral")
		fan := newMember(t, d.At(1))
		fan.put(t, likePath(kept))
		fan.put(t, likePath(small))
		author.remove(t, "/v1/posts/"+small)
		require.Equal(t, 2, left())

		_, err := db.ExecContext(t.Context(), `WITH RECURSIVE fans(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM fans WHERE id < 2500)
			INSERT INTO gathuni_marks (name, key, user_id) SELECT 'likes', CAST($1 AS TEXT), id FROM fans`, viral)
		require.NoError(t, err)
		author.remove(t, "/v1/posts/"+viral)
		_, err = db.ExecContext(t.Context(), `UPDATE posts_to_clear SET due_at = 0`) // as if a minute had passed
		require.NoError(t, err)
		servicetest.Eventually(t, maxLag, "cleanup ends", func() bool { return number(`SELECT count(*) FROM posts_to_clear`) == 0 })
		require.Equal(t, 2, left())
		require.Equal(t, 1, fan.read(t, kept).Likes)
	})
}

func TestOnlyItsAuthorHearsOfARejectedFile(t *testing.T) {
	t.Parallel()
	in := servicetest.Embedded(t).Start()
	author, reader := newMember(t, in), newMember(t, in)
	reader.put(t, followPath(author))
	post := func(caption string) string {
		const file = "not an image"
		upload := author.Post(t, "/v1/media/upload-url", servicetest.JSON{"size": len(file)}).Want(http.StatusOK)
		in.Do(t, http.MethodPut, upload.Field("upload_url"), file)
		body := servicetest.JSON{"caption": caption, "media_ids": []string{upload.Field("media_id")}}
		id := author.Post(t, "/v1/posts", body).Want(http.StatusCreated).Field("post_id")
		servicetest.Eventually(t, maxLag, "the author hears", func() bool {
			return strings.Contains(string(author.Get(t, "/v1/posts/"+id).Body), `"rejected"`)
		})
		return id
	}
	captioned, bare := post("with a caption"), post("")
	author.sees(t, bare, captioned)
	reader.sees(t, captioned)
	for _, path := range []string{"/v1/feed", "/v1/feed?order=ranked", "/v1/posts/" + captioned, "/v1/users/" + author.name + "/posts"} {
		assert.Contains(t, string(reader.Get(t, path).Want(http.StatusOK).Body), `"images":[]`, path)
	}
	reader.Get(t, "/v1/posts/"+bare).Want(http.StatusNotFound)
	author.remove(t, "/v1/posts/"+bare)
}
