package main_test

import (
	"bytes"
	"fmt"
	"image/png"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
)

// TestService is the suite that every deployment must pass.
func TestService(t *testing.T) {
	blocklist := filepath.Join(t.TempDir(), "blocklist")
	require.NoError(t, os.WriteFile(blocklist, []byte("malware.example\r\n\r\n"), 0o600))
	servicetest.Deployments(t, func(t *testing.T, d *deployment) {
		for _, c := range []struct {
			name string
			test func(*testing.T, *deployment)
		}{
			{"links", testLinks}, {"bad URLs", testBadURLs}, {"browser URLs", testBrowserURLs}, {"real URLs", testRealURLs},
			{"list", testList}, {"aliases", testAliases}, {"alias race", testAliasRace}, {"shared loads", testSharedLoads},
			{"clicks", testClicks}, {"pastes", testPastes}, {"expiry", testExpiry}, {"cleanup batches", testCleanupBatches},
			{"delete race", testDeleteRace},
			{"reports", testReports}, {"complaints", testComplaints}, {"refused reports", testRefusedReports},
			{"punctuation", testPunctuation}, {"previews", testPreviews}, {"form pastes", testFormPastes}, {"missing blob", testMissingBlob},
			{"tokens", testTokens}, {"shared routes", testSharedRoutes},
			{"SIGTERM", testSIGTERM}, {"kill -9", testKill},
		} {
			t.Run(c.name, func(t *testing.T) { c.test(t, d) })
		}
	}, "-base-url", baseURL, "-blocklist", blocklist, "-operator-token", operatorToken, "-cleanup-interval", "1s")
}

func testLinks(t *testing.T, d *deployment) {
	user := newUser(t, d)
	created := user.Post(t, urls, object{"long_url": target}).Want(http.StatusCreated)
	code := created.Field("code")
	assert.Regexp(t, `^[0-9a-zA-Z]{7}$`, code)
	assert.Equal(t, baseURL+"/"+code, created.Field("short_url"))
	assert.Equal(t, target, location(t, d.At(1), code))

	_, err := png.Decode(bytes.NewReader(d.At(1).Get(t, urls+"/"+code+"/qr").Want(http.StatusOK).Body))
	require.NoError(t, err)

	user.Do(t, http.MethodPatch, urls+"/"+code, object{"long_url": "https://malware.example"}).Want(http.StatusBadRequest)
	user.Do(t, http.MethodPatch, urls+"/"+code, object{"long_url": target + "/2"}).Want(http.StatusOK)
	assert.Equal(t, target+"/2", location(t, d.At(0), code), "the instance that took the change")
	servicetest.Eventually(t, settle, "the other instance has the new URL", func() bool { return location(t, d.At(1), code) == target+"/2" })

	permanent := user.Post(t, urls, object{"long_url": target, "permanent": true}).Want(http.StatusCreated).Field("code")
	d.At(1).Get(t, "/"+permanent).Want(http.StatusMovedPermanently)

	for given, want := range map[string]string{
		"https://EXAMPLE.com:443/a/../b?x=%zz|y#":      "",
		"http://example.com":                           "",
		target + strings.Repeat("a", 2048-len(target)): "",
		"HTTPS://Example.com/a/../b":                   "https://example.com/b",
		"https://example.com/বই":                       "https://example.com/%E0%A6%AC%E0%A6%87",
		"https://example.বাংলা/":                       "https://example.xn--54b7fta0cc/",
		"https://example.com/\r\nSet-Cookie:a":         "https://example.com/Set-Cookie:a",
		"https://notmalware.example/":                  "",
	} {
		if want == "" {
			want = given
		}
		assert.Equal(t, want, location(t, d.At(1), shorten(t, user, given)))
	}
}

func testBadURLs(t *testing.T, d *deployment) {
	user := newUser(t, d)
	for _, bad := range []string{
		"", "example.com", "javascript:alert(1)", "ftp://example.com/", "https://", "https://exa mple.com/",
		target + strings.Repeat("a", 2049-len(target)),
		baseURL + "/abc", "http://SHORT.example./abc", `https:\\short.example`, "https://short%2Eexample/",
		"https://malware.example", "https://www.MALWARE.example./x", "https://example.com@malware.example:8443/",
	} {
		assert.Equal(t, http.StatusBadRequest, user.Post(t, urls, object{"long_url": bad}).Status, bad)
	}
	for _, bad := range []string{"", "[]", `{"long_url":1}`, `{"url":"` + target + `"}`, `{"long_url":"` + target + `","expires_at":"2001-01-01T00:00:00Z"}`} {
		user.Post(t, urls, bad).Want(http.StatusBadRequest)
	}
	user.Post(t, urls, strings.Repeat(" ", 64<<10+1)).Want(http.StatusRequestEntityTooLarge)
}

func testList(t *testing.T, d *deployment) {
	user := newUser(t, d)
	var want []string
	for range 8 {
		want = slices.Insert(want, 0, shorten(t, user, target))
	}
	user.Do(t, http.MethodDelete, urls+"/"+want[3], nil).Want(http.StatusNoContent)
	assert.Equal(t, slices.Delete(want, 3, 4), listAll(t, user))
	assert.Empty(t, listAll(t, newUser(t, d)))
	user.Get(t, urls+"?cursor=nonsense").Want(http.StatusBadRequest)
}

func listAll(t *testing.T, user client) (codes []string) {
	for cursor := ""; ; {
		page := servicetest.Decode[struct {
			URLs []struct{ Code string }
			Next string `json:"next_cursor"`
		}](user.Get(t, urls+"?limit=3&cursor="+url.QueryEscape(cursor)).Want(http.StatusOK))
		for _, link := range page.URLs {
			codes = append(codes, link.Code)
		}
		if cursor = page.Next; cursor == "" {
			return codes
		}
	}
}

func swapCase(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' {
			r ^= 'a' - 'A'
		}
		return r
	}, s)
}

func testAliases(t *testing.T, d *deployment) {
	user := newUser(t, d)
	claim := func(alias string) *servicetest.Response {
		return user.Post(t, urls, object{"long_url": target, "custom_alias": alias})
	}
	for _, alias := range []string{"hack26", "Eid-2027", "Hack026", "0123456789abcdef"} {
		claim(alias).Want(http.StatusCreated)
		claim(swapCase(alias)).Want(http.StatusConflict)
		assert.Equal(t, target, location(t, d.At(1), alias))
		assert.Equal(t, target, location(t, d.At(1), swapCase(alias)))
	}
	for _, bad := range []string{"abc", "0123456789abcdefg", "Admin", "----", "sale?x=1", "a/bcd", "বইমেলা", "healthz", "ReadyZ", "metrics", "assets"} {
		assert.Equal(t, http.StatusBadRequest, claim(bad).Status, bad)
	}
	code := shorten(t, user, target+"/generated")
	claim(code).Want(http.StatusConflict)
	if other := swapCase(code); other != code {
		d.At(1).Get(t, "/"+other).Want(http.StatusNotFound)
	}
}

func testAliasRace(t *testing.T, d *deployment) {
	token := newToken(t, d.At(0).Client)
	for round := range 10 {
		alias := fmt.Sprint("race-", round)
		statuses := make([]int, 16)
		together(t, len(statuses), func(i int) {
			body := object{"long_url": fmt.Sprint(target, i), "custom_alias": []string{alias, swapCase(alias)}[i/2%2]}
			statuses[i] = d.At(i).As(token).Post(t, urls, body).Status
		})
		winner := slices.Index(statuses, http.StatusCreated)
		require.ElementsMatch(t, append(slices.Repeat([]int{http.StatusConflict}, 15), http.StatusCreated), statuses)
		assert.Equal(t, fmt.Sprint(target, winner), location(t, d.At(round), alias))
	}
}

func testSharedLoads(t *testing.T, d *deployment) {
	const loads = "shortener_link_loads_total"
	user := newUser(t, d)
	code := shorten(t, user, target)
	before := d.Metric(t, loads)
	together(t, 200, func(i int) {
		location(t, d.At(i), code)
		d.At(i).Get(t, "/not-yet").Want(http.StatusNotFound)
		d.At(i).Get(t, fmt.Sprint("/cannot_be_a_code_", i)).Want(http.StatusNotFound)
	})
	assert.Less(t, d.Metric(t, loads)-before, 30.0, "database reads for 600 visits")

	user.Post(t, urls, object{"long_url": target, "custom_alias": "not-yet"}).Want(http.StatusCreated)
	assert.Equal(t, target, location(t, d.At(0), "not-yet"))
	becomes(t, d, "/not-yet", http.StatusFound)
}

func testClicks(t *testing.T, d *deployment) {
	user := newUser(t, d)
	code := shorten(t, user, target)
	together(t, 100, func(i int) { location(t, d.At(i), code) })
	counted(t, user, code, 100)
	for step, points := range map[string]int{"minute": 60, "hour": 48, "day": 30} {
		// Today is asked for in a zone where it is about noon.
		zone := url.QueryEscape(fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12))
		stats, sum := statsOf(t, user, code, "?step="+step+"&tz="+zone), 0
		for _, point := range stats.Series {
			sum += point.Clicks
		}
		assert.Equal(t, []int{points, 100, 100}, []int{len(stats.Series), sum, stats.Today}, step)
	}
	user.Get(t, urls+"/"+code+"/stats?tz=Nowhere").Want(http.StatusBadRequest)
	user.Get(t, urls+"/"+code+"/stats?step=week").Want(http.StatusBadRequest)
}

func testSIGTERM(t *testing.T, d *deployment) {
	user := newUser(t, d)
	code := shorten(t, user, target)
	together(t, 50, func(int) { location(t, d.At(0), code) })
	d.At(0).Stop(t)
	d.At(0).Restart(t)
	counted(t, user, code, 50)
}

func testKill(t *testing.T, d *deployment) {
	user := newUser(t, d)
	paste := user.Post(t, pastes, "kept").Want(http.StatusCreated).Field("code")
	codes := make([]string, 200)
	for round := range 2 {
		together(t, 100, func(i int) { codes[round*100+i] = shorten(t, user, fmt.Sprint(target, round*100+i)) })
		for _, in := range d.Instances {
			in.Kill()
		}
		for _, in := range d.Instances {
			in.Restart(t)
		}
	}
	together(t, len(codes), func(i int) { assert.Equal(t, fmt.Sprint(target, i), location(t, d.At(i), codes[i])) })
	assert.Equal(t, "kept", string(d.At(1).Get(t, "/"+paste+"/raw").Want(http.StatusOK).Body))
}
