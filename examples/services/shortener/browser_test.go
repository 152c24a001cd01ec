package main_test

import (
	"bytes"
	"fmt"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
)

// look checks a page at both sizes, and takes its screenshots.
func look(t *testing.T, b *servicetest.Tab, name string) {
	t.Helper()
	require.Zero(t, b.Count("i, img[src=x]"), "a user's text became markup")
	b.Phone()
	b.Fits()
	b.Screenshot("shortener-" + name + "-phone")
	b.Desktop()
	b.Fits()
	b.Screenshot("shortener-" + name)
}

func signIn(b *servicetest.Tab, token string) {
	b.Click("summary")
	b.Type("[name=token]", token)
	b.Press(kb.Enter)
	b.See("#who", "@")
}

// refresh does what coming back to the tab does, which spares the wait for the next poll.
func refresh(b *servicetest.Tab, until string) {
	b.Wait(`document.dispatchEvent(new Event("visibilitychange")) && ` + until)
}

const markup = `<img src=x onerror=console.error(1)><i>বাংলা</i>`

// TestPage is one visitor's session, each step building on the last.
func TestPage(t *testing.T) {
	b := servicetest.Browser(t)
	home := servicetest.Embedded(t).Start().URL
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "arrived at ", r.URL.Path)
	}))
	defer site.Close()

	look := func(name string) { t.Helper(); look(t, b, name) }
	shorten := func(longURL, alias string) {
		t.Helper()
		b.Type("#create [name=long_url]", longURL)
		b.Type("[name=custom_alias]", alias)
		b.Press(kb.Enter)
	}
	pick := func(code string) {
		t.Helper()
		b.Open(home)
		b.Click(fmt.Sprintf("[data-code=%q] button", code))
		b.See("#short", code)
	}

	// Sign up.
	b.Open(home)
	b.Type("[name=email]", "trisha@example.com")
	look("welcome")
	require.Equal(t, []int{200, 304}, servicetest.Eval[[]int](b, `(async () => {
		const first = await fetch("/assets/base.js", {cache: "no-store"});
		const again = await fetch("/assets/base.js", {headers: {"If-None-Match": first.headers.get("ETag")}});
		return [first.status, again.status];
	})()`))
	require.Contains(t, servicetest.Eval[string](b, `fetch("/").then(r => r.headers.get("Content-Security-Policy"))`), "default-src 'none'")
	b.LoseReply("/api/v1/users")
	b.Click("#signup button")
	b.See("#signup .problem", "did not answer")
	b.Click("#signup button")
	token := b.Text("#token")
	look("token")
	b.Click("#account .primary")
	b.See("#who", "trisha@example.com")
	b.See("#none", "Nothing yet")

	// Shorten, with an alias and an expiry. A refusal keeps what was typed.
	shorten("ftp://example.com/", "")
	b.See("#create .problem", "http")
	require.Equal(t, "ftp://example.com/", servicetest.Eval[string](b, "document.forms.create.long_url.value"))
	b.Choose("[name=expiry]", "604800")
	shorten(site.URL+"/বইমেলা", "boimela")
	b.See("#target", site.URL+"/বইমেলা")
	b.See("#facts", "expires in 7 days")
	shorten(site.URL, "boimela")
	b.See("#create .problem", "The alias “boimela” is taken.")

	// Copy it, and download its QR code.
	b.Click("#copy")
	b.See(".toast", "Copied")
	require.Equal(t, home+"/boimela", b.Clipboard())
	b.Wait("document.querySelector('#qr').naturalWidth > 0")
	poster, err := png.Decode(bytes.NewReader(b.Download("#download", "boimela.png")))
	require.NoError(t, err)
	require.GreaterOrEqual(t, poster.Bounds().Dx(), 256)

	// A long Bengali address, typed without a scheme, can be edited.
	bengali := "www.example.com/" + strings.Repeat("বই", 300)
	shorten(bengali, "bengali")
	b.See("#target", "https://"+bengali)
	b.Click("#open-retarget")
	b.Type("#retarget input", servicetest.Eval[string](b, "document.forms.retarget.long_url.value")+"?p=2")
	b.Click("#retarget .primary")
	b.See("#target", "https://"+bengali+"?p=2")
	b.Click("#open-delete")
	b.Gone("#lingers")
	b.Click("#delete .primary")
	b.Gone("[data-code=bengali]")

	// Follow the first link, retarget it, and see both clicks on the chart.
	b.Open(home + "/boimela")
	b.See("body", "arrived at /বইমেলা")
	pick("boimela")
	b.Click("#open-retarget")
	b.Type("#retarget input", site.URL+"/moved")
	look("retarget")
	b.Click("#retarget .primary")
	b.See("#target", "/moved")
	b.Open(home + "/boimela")
	b.See("body", "arrived at /moved")
	pick("boimela")
	b.Wait("document.querySelector('#total').textContent === '2'")
	for step, slots := range map[string]int{"minute": 60, "hour": 48, "day": 30} {
		b.Click("#steps [value=" + step + "]")
		b.Wait(fmt.Sprintf("document.querySelectorAll('#chart .slot').length === %d", slots))
		require.Positive(t, b.Count("#chart .clicks"))
	}

	// A permanent link that ends on a date, to a long URL with markup in it.
	long := site.URL + "/?q=<i>x</i>" + strings.Repeat("long", 300)
	b.Click("[name=permanent]")
	b.Choose("[name=expiry]", "date")
	b.Choose("[name=expires_at]", fmt.Sprint(time.Now().Year()+3, "-03-26T18:30"))
	shorten(long, "WWWWWWWWWWWWWWWW")
	b.See("#facts", fmt.Sprint("on 26 Mar ", time.Now().Year()+3, ", 18:30"))
	require.Equal(t, long, b.Text("#target"))
	look("long")
	b.Click("#open-delete")
	b.See("#lingers", "up to a day")
	look("delete")
	b.Click("#delete [data-close]")

	// Paste, read the paste, and report it.
	text := "আমার সোনার বাংলা\n\t" + markup + "\n" + strings.Repeat("wide", 200)
	b.Click("#kinds [value=paste]")
	b.Type("[name=text]", text)
	look("compose")
	b.Click("#submit")
	b.See("#target", "Paste of")
	paste := servicetest.Eval[string](b, "document.querySelector('#short').href")
	b.Open(paste)
	b.Click("#copy")
	b.See(".toast", "Copied")
	require.Equal(t, text, b.Text("#text"))
	require.Equal(t, text, strings.ReplaceAll(b.Clipboard(), "\r\n", "\n"))
	look("paste")
	b.Click("header .button")
	b.Type("#report textarea", markup)
	require.Equal(t, paste, home+"/"+servicetest.Eval[string](b, "document.forms.report.code.value"))
	look("report")
	b.Click("#report .primary")
	b.See(".toast", "Thank you")

	// Delete, and meet the pages for a deleted and an unknown link.
	pick("boimela")
	b.Click("#open-delete")
	b.Click("#delete .primary")
	b.Gone("[data-code=boimela]")
	b.Open(home + "/boimela")
	b.See("h1", "deleted")
	look("gone")
	b.Open(home + "/%3Ci%3Enothing")
	b.See("h1", "no such link")
	look("unknown")

	// Page through twelve links, after signing out and back in with the token.
	b.Open(home)
	for i := range 10 {
		shorten(fmt.Sprint(site.URL, "/page/", i), "")
		b.See("#target", fmt.Sprint("/page/", i))
	}
	b.Click("#open-account")
	b.Click("#account .danger")
	b.See("#welcome", "")
	b.Click("#open-report") // which needs no account
	b.Type("#report textarea", "স্প্যাম")
	for link, refusal := range map[string]string{"https://other.example/WWWWWWWWWWWWWWWW": "not a link of this service", home + "/boimela": "already deleted"} {
		b.Type("#report input", link)
		b.Click("#report .primary")
		b.See("#report .problem", refusal)
	}
	b.Type("#report input", paste)
	b.Click("#report .primary")
	b.See(".toast", "Thank you")
	signIn(b, token)
	b.See("#more", "older")
	require.Equal(t, 10, b.Count("#links li"))
	b.Click("#more")
	b.Gone("#more")
	require.Equal(t, 12, b.Count("#links li"))
	b.Scheme("dark")
	look("dark")
}

func TestOpenPagesStayTrue(t *testing.T) {
	b := servicetest.Browser(t)
	d := servicetest.Embedded(t, "-cleanup-interval=50ms", "-operator-token", operatorToken)
	in := d.Start()
	token := newToken(t, in.Client)
	owner := in.As(token)
	for _, alias := range []string{"clicked", "removed", "harmful", "brief"} {
		owner.Post(t, urls, object{"long_url": target + "/" + alias, "custom_alias": alias}).Want(http.StatusCreated)
	}
	complain := func(code, reason string) {
		in.Post(t, "/api/v1/reports", object{"code": code, "reason": reason}).Want(http.StatusAccepted)
	}
	complain("harmful", "asks for my PIN")
	owner.Do(t, http.MethodPatch, urls+"/harmful", object{"long_url": target + "/innocent"}).Want(http.StatusOK)
	complain("harmful", markup)
	complain("clicked", "I do not like it")
	b.Open(in.URL)
	signIn(b, token)
	b.See("#short", "brief")

	// The operator reviews in another tab.
	operator := b.NewTab()
	operator.Open(in.URL + "/operator")
	operator.Type("[name=token]", "wrong")
	operator.Press(kb.Enter)
	operator.See("#unlock .problem", "does not know")
	look(t, operator, "operator-token")
	operator.Type("[name=token]", operatorToken)
	operator.Press(kb.Enter)
	for _, text := range []string{"2 reports", "/innocent", markup, "asks for my PIN", "when it led to " + target + "/harmful"} {
		operator.See("#reports [data-code=harmful]", text)
	}
	operator.Type("#block input", in.URL+"/removed")
	operator.Press(kb.Enter)
	operator.See("#blocks [data-code=removed]", target)
	look(t, operator, "operator")
	operator.Click("[data-code=harmful] .block")
	operator.See("#blocks [data-code=harmful]", "/innocent")
	operator.Click("[data-code=clicked] .dismiss")
	operator.See("#reports .none", "Nothing")
	operator.Click("[data-code=removed] .unblock")
	operator.Gone("[data-code=removed]")
	location(t, in, "removed")

	// The owner's page follows, also for the links that are not selected.
	location(t, in, "clicked")
	owner.Do(t, http.MethodDelete, urls+"/removed", nil).Want(http.StatusNoContent)
	_, err := d.DB(t).ExecContext(t.Context(), `UPDATE links SET expires_at = $1, purge_at = $1 WHERE code = 'brief'`, time.Now().UnixMicro())
	require.NoError(t, err)
	counted(t, owner, "clicked", 1)
	refresh(b, `document.querySelector("#target").textContent.includes("no longer kept")`)
	refresh(b, `document.querySelector("[data-code=clicked] .tally").textContent === "1 click"`)
	b.See("[data-code=brief] .badge", "expired")
	b.Gone("#open-retarget")
	b.See("[data-code=harmful] .badge", "blocked")
	b.Gone("[data-code=removed]")

	// It says when updates have stopped, and when they are back.
	b.Offline(true)
	refresh(b, `!document.querySelector("#notice").hidden`)
	b.See("#notice", "Updates have stopped")
	look(t, b, "stopped")
	b.Offline(false)
	b.Gone("#notice")

	// A paste that cannot be reached is not called deleted, and loads once it is back.
	paste := owner.Post(t, pastes, "the text").Want(http.StatusCreated).Field("code")
	blobs := filepath.Join(d.Flags["data"], "shortener-blobs")
	require.NoError(t, os.Rename(blobs, blobs+"-away"))
	operator.Open(in.URL + "/" + paste)
	operator.See("#notice", "cannot reach its storage")
	require.NoError(t, os.Rename(blobs+"-away", blobs))
	operator.See("#text", "the text")

	// A draft does not outlive a change of user in another tab.
	b.Type("#create [name=long_url]", target+"/draft")
	operator.Open(in.URL)
	operator.Click("#open-account")
	operator.Click("#account .danger")
	operator.SignUp("jamal@example.com")
	b.See("#who", "jamal@example.com")
	b.See("#none", "Nothing yet")
	require.Empty(t, servicetest.Eval[string](b, "document.forms.create.long_url.value"))

	// A token that the service refuses is still there to save.
	servicetest.Eval[string](operator, `localStorage["gathuni.shortener.v1"] = '{"token":"from-another-database"}'`)
	b.See("#notice", "does not know your token")
	b.Click("#notice button")
	b.See("#token", "from-another-database")
}
