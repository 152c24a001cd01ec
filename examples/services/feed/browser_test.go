package main_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
)

const (
	pageTop  = ".post:first-child "
	pageWait = 30 * time.Second
)

// pagePhoto returns a PNG of 640 by 360.
func pagePhoto(t *testing.T) []byte {
	t.Helper()
	picture := image.NewRGBA(image.Rect(0, 0, 640, 360))
	draw.Draw(picture, picture.Rect, image.NewUniform(color.RGBA{G: 106, B: 78, A: 255}), image.Point{}, draw.Src)
	var file bytes.Buffer
	require.NoError(t, png.Encode(&file, picture))
	return file.Bytes()
}

// pageDraft fills in the form for a new post.
func pageDraft(t *testing.T, b *servicetest.Tab, caption string, files ...[]byte) {
	t.Helper()
	b.Type("[name=caption]", caption)
	for _, file := range files {
		path := filepath.Join(t.TempDir(), "ছবি.png")
		require.NoError(t, os.WriteFile(path, file, 0o600))
		b.Do(chromedp.SetUploadFiles(chromedp.CSS("#files"), []string{path}))
	}
	b.Wait(fmt.Sprintf("document.querySelectorAll('#previews img').length === %d", len(files)))
}

// pageSeePhoto waits until the top post shows pagePhoto.
func pageSeePhoto(b *servicetest.Tab) {
	b.Wait("document.querySelector('" + pageTop + ".photos img')?.naturalWidth === 640")
}

// pageScroll scrolls to the end of the list, and returns the ids of its posts.
func pageScroll(b *servicetest.Tab) []string {
	b.Wait("(scrollTo(0, document.body.scrollHeight), document.querySelector('#end').textContent.includes('everything'))")
	return servicetest.Eval[[]string](b, "[...document.querySelectorAll('.post')].map(post => post.dataset.post)")
}

// pageLook checks the page at both sizes.
func pageLook(b *servicetest.Tab, name string) {
	b.Phone()
	b.Fits()
	b.Screenshot("feed-" + name + "-phone")
	b.Desktop()
	b.Fits()
	b.Screenshot("feed-" + name)
}

func pageCard(id string) string { return fmt.Sprintf("[data-post=%q] ", id) }

// TestPage is one visitor's session, each step building on the last.
func TestPage(t *testing.T) {
	const (
		markup   = `<img src=x onerror=console.error(1)><i>বাংলা</i>`
		operator = "the-operator-token-of-the-page-test"
	)
	b := servicetest.Browser(t)
	in := servicetest.Embedded(t, "-celebrity-followers=2", "-operator-token="+operator).Start()
	look := func(name string) {
		t.Helper()
		require.Zero(t, b.Count("i, img[src=x]"), "a user's text became markup")
		pageLook(b, name)
	}
	join := func(name string) servicetest.Client {
		return in.As(in.Post(t, "/v1/users", servicetest.JSON{"name": name}).Want(http.StatusCreated).Field("token"))
	}
	post := func(author servicetest.Client, caption string) string {
		return author.Post(t, "/v1/posts", servicetest.JSON{"caption": caption}).Want(http.StatusCreated).Field("post_id")
	}

	// Jamal's posts are pushed, the star's are pulled, and nobody follows the shop.
	star := strings.Repeat("W", 40)
	jamal, celebrity, shop := join("jamal"), join(star), join("shop")
	for _, fan := range []servicetest.Client{jamal, shop} {
		fan.Do(t, http.MethodPut, "/v1/users/"+star+"/follow", nil).Want(http.StatusNoContent)
	}
	for i := range 5 {
		join(fmt.Sprint("neighbour", i))
	}
	advert := post(shop, "Fresh hilsa")
	in.As(operator).Do(t, http.MethodPut, "/v1/admin/sponsored/"+advert, nil).Want(http.StatusNoContent)

	// Sign up. A refusal is explained.
	b.Open(in.URL)
	b.Type("#signup input", "JAMAL")
	b.Press(kb.Enter)
	b.See("#signup .problem", "taken")
	look("welcome")
	token := b.SignUp("তৃষা")
	b.See("#who", "তৃষা")
	b.See("#end", "Nothing here yet")

	// Post a photo, and a file that is none. A refusal keeps the draft.
	b.Click("#compose .primary")
	b.See("#compose .problem", "Write something")
	pageDraft(t, b, strings.Repeat("অ", 2201), pagePhoto(t))
	b.Click("#compose .primary")
	b.See("#compose .problem", "caption")
	caption := "আমার সোনার বাংলা\n" + markup + "\n" + strings.Repeat("wide", 60)
	b.Type("[name=caption]", caption)
	look("compose")
	b.Click("#compose .primary")
	pageSeePhoto(b)
	require.Equal(t, caption, b.Text(pageTop+".caption"))
	mine := servicetest.Eval[string](b, "document.querySelector('.post').dataset.post")
	pageDraft(t, b, "", pagePhoto(t), []byte(markup))
	b.Click("#compose .primary")
	b.See(pageTop+".rejected", "image")
	pageSeePhoto(b)
	look("photos")

	// Delete the second.
	b.Click(pageTop + ".delete")
	b.Click("#delete .primary")
	b.Gone(".rejected")

	// Follow one person from the list, and find another by name, on a phone.
	b.Click("#more-people")
	b.Gone("#more-people")
	require.Equal(t, 8, b.Count("#people li"))
	b.Click("#people [data-user=jamal] .follow")
	b.See("#people [data-user=jamal]", "1 follower")
	b.Phone()
	b.Click("#open-people")
	b.Type("#find input", markup)
	b.Press(kb.Enter)
	b.See("#find .problem", "")
	b.Fits()
	b.Screenshot("feed-people-phone")
	b.Type("#find input", strings.ToLower(star))
	b.Press(kb.Enter)
	b.See("#end", "No posts yet")
	b.Click("#profile .follow")
	b.See("#profile", "3 followers · 0 following · celebrity")
	look("profile")
	b.See("#people [data-user="+star+"]", "Unfollow")

	// New posts are announced, and then scrolled through.
	want := []string{mine}
	for i := range 44 {
		want = append(want, post(jamal, fmt.Sprint("Over ", i+1)))
	}
	me := in.As(token)
	servicetest.Eventually(t, pageWait, "the fan-out", func() bool {
		return bytes.Count(me.Get(t, "/v1/feed?limit=100").Body, []byte(`"post_id"`)) == len(want)
	})
	b.Click(".brand")
	b.See(pageTop, "Over 44")
	pushed, pulled := want[len(want)-1], post(celebrity, "ছক্কা!")
	want = append(want, pulled)
	slices.Reverse(want)
	b.See("#fresh", "1 new post")
	require.Zero(t, b.Count(pageCard(pulled)), "a new post moved the page")
	b.Click("#fresh")
	b.See(pageTop, "ছক্কা!")
	require.Equal(t, 20, b.Count(".post"))
	require.Equal(t, want, pageScroll(b))
	require.Equal(t, 1, b.Count(".delete"), "only one's own post can be deleted")

	// The switch says why each post is there.
	b.Gone(".why")
	b.Click("#explain")
	b.See(pageCard(pulled)+".why", "pulled")
	b.See(pageCard(pushed)+".why", "pushed")

	// Of three quick clicks on a heart, the last counts.
	servicetest.Eval[chromedp.Void](b, "for (const _ of [1, 2, 3]) document.querySelector('.like').click()")
	b.See(pageTop+".like[aria-pressed=true]", "1")
	likes := func(n int) {
		t.Helper()
		servicetest.Eventually(t, pageWait, "the like count", func() bool {
			return servicetest.Decode[servicetest.JSON](in.Get(t, "/v1/posts/"+pulled))["like_count"] == float64(n)
		})
	}
	likes(1)

	// Ranked, with the sponsored post marked whatever the switch says.
	b.Click("#orders [value=ranked]")
	b.See(".why.ranked", "affinity")
	b.See(".post:nth-child(4) .why", "sponsored")
	b.Scheme("dark")
	look("ranked")
	b.Click("#explain")
	b.Gone(".why")
	b.See(pageCard(advert)+".sponsor", "Sponsored")
	require.ElementsMatch(t, append(want, advert), pageScroll(b))
	b.Click(pageCard(pulled) + ".like[aria-pressed=true]")
	b.See(pageCard(pulled)+".like[aria-pressed=false]", "0")
	likes(0)

	// One person's posts, and a feed without them after unfollowing.
	b.Click(pageCard(pushed) + ".name")
	b.See("#profile h1", "jamal")
	require.Equal(t, want[1:45], pageScroll(b))
	b.Click("#profile .follow")
	b.See("#profile", "0 followers")

	// Sign out, and back in with the token.
	b.Click("#open-account")
	look("account")
	b.Click("#mine")
	b.See("#profile h1", "তৃষা")
	require.Equal(t, []string{mine}, pageScroll(b))
	b.Click("#open-account")
	b.Click("#copy-token")
	b.See(".toast", "Copied")
	require.Equal(t, token, b.Clipboard())
	require.Contains(t, string(b.Download("#save-token", "gathuni-feed-token.txt")), token)
	b.Click("#account .danger")
	b.See("#signup", "")
	b.Open(in.URL)
	b.Click("summary")
	b.Type("[name=token]", token)
	b.Press(kb.Enter)
	b.See("#who", "তৃষা")
	require.Equal(t, []string{pulled, mine}, pageScroll(b))
}

// The bucket is another origin, which both CORS and the page's content policy must allow.
func TestPageUploadsToS3(t *testing.T) {
	in := servicetest.Embedded(t).WithS3().Start()
	b := servicetest.Browser(t)
	b.Open(in.URL)
	b.SignUp("rafiq")
	b.See("#end", "Nothing here yet")
	pageDraft(t, b, "পদ্মা", pagePhoto(t))
	b.Click("#compose .primary")
	pageSeePhoto(b)
	require.True(t, servicetest.Eval[bool](b, `performance.getEntriesByType("resource").some(
		entry => entry.initiatorType === "fetch" && new URL(entry.name).origin !== location.origin)`), "the upload went through the service")
}
