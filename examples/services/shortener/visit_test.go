package main_test

import (
	"io"
	"net/http"
	"net/url"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
)

// browse asks for a path as a browser does, since openapi.yaml does not list every misspelling.
func browse(t *testing.T, d *deployment, path string) (status int, location, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, d.At(1).URL+path, nil)
	require.NoError(t, err)
	request.Header.Set("Accept", "text/html")
	answer, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	require.NoError(t, err)
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	require.NoError(t, err)
	return answer.StatusCode, answer.Header.Get("Location"), string(text)
}

func testPunctuation(t *testing.T, d *deployment) {
	user := newUser(t, d)
	code, paste := shorten(t, user, target), user.Post(t, pastes, "text").Want(http.StatusCreated).Field("code")
	ends := []string{"/", "/).", ".", ",", ").", "!", ";", "'", "**", "_"}
	for _, end := range []string{"।", "”", "…", " ", "\u200b", ">"} {
		ends = append(ends, url.PathEscape(end))
	}
	for _, end := range ends {
		_, location, _ := browse(t, d, "/"+code+end)
		assert.Equal(t, target, location, end)
		if end != "/)." {
			_, _, text := browse(t, d, "/"+paste+"/raw"+end)
			assert.Equal(t, "text", text, end)
		}
	}
	// These may be meant as other links.
	for _, end := range []string{"-", "_2", ".html", "/more", url.PathEscape("ক")} {
		status, _, page := browse(t, d, "/"+code+end)
		assert.Equal(t, http.StatusNotFound, status, end)
		assert.Contains(t, page, "There is no such link", end)
	}
}

func testPreviews(t *testing.T, d *deployment) {
	user := newUser(t, d)
	code := shorten(t, user, target)
	robots := []string{
		"facebookexternalhit/1.1 (+http://www.facebook.com/externalhit_uatext.php)",
		"WhatsApp/2.23.20.0 A",
		"TelegramBot (like TwitterBot)",
		"Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)",
		"Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)",
		"Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5",
	}
	people := []string{
		"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
		"Mozilla/5.0 (Linux; Android 10; CUBOT X30) AppleWebKit/537.36 Chrome/120.0 Mobile Safari/537.36",
		"Mozilla/5.0 (Linux; Android 13; wv) AppleWebKit/537.36 Chrome/120.0 Mobile Safari/537.36 [FB_IAB/FB4A;FBAV/444.0;]",
		"curl/8.5.0",
	}
	for _, agent := range append(robots, people...) {
		assert.Equal(t, target, d.At(0).With("User-Agent", agent).Get(t, "/"+code).Want(http.StatusFound).Header.Get("Location"))
	}
	counted(t, user, code, len(people))
}

func TestLinksBehindAProxy(t *testing.T) {
	t.Parallel()
	for proxies, want := range map[string]string{"127.0.0.1/32": "https://front.example/", "192.0.2.0/24": "http://127.0.0.1:"} {
		d := servicetest.Embedded(t, "-trusted-proxies", proxies)
		d.Start()
		user := newUser(t, d).With("X-Forwarded-Proto", "https").With("X-Forwarded-Host", "front.example")
		assert.Contains(t, user.Post(t, urls, object{"long_url": target}).Want(http.StatusCreated).Field("short_url"), want)
	}
}

func TestOldClicksLeaveTheChartsAndStayInTheTotal(t *testing.T) {
	t.Parallel()
	d := servicetest.Embedded(t, "-demo")
	in := d.Start()
	owner := in.As(regexp.MustCompile(`token (\w+)`).FindStringSubmatch(in.Logs())[1])
	before := statsOf(t, owner, "demo-poster", "?step=day")
	require.Positive(t, before.Series[10].Clicks)

	d.Flags["keep-clicks"] = "7d"
	in.Restart(t)
	servicetest.Eventually(t, settle, "old clicks are removed", func() bool { return statsOf(t, owner, "demo-poster", "?step=day").Series[10].Clicks == 0 })
	after := statsOf(t, owner, "demo-poster", "?step=day")
	assert.Equal(t, before.Total, after.Total)
	assert.Positive(t, after.Series[26].Clicks)
}
