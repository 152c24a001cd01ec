package main

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/app"
	"github.com/gathuni/gathuni/internal/testkit/publicdata"
)

// These tests only parse. They contact no host.

func acceptor(t *testing.T, blocked string) func(string) (string, error) {
	path := filepath.Join(t.TempDir(), "blocklist.txt")
	require.NoError(t, os.WriteFile(path, []byte(blocked), 0o600))
	targets, err := newTargets(app.Config{}.Origin, "http://127.0.0.1:8081", "https://Short.example/", path)
	require.NoError(t, err)
	return func(longURL string) (string, error) {
		return targets.accept(&http.Request{Host: "front.example:8443"}, longURL)
	}
}

func TestURLsAreParsedAsBrowsersDo(t *testing.T) {
	var items []json.RawMessage
	require.NoError(t, json.NewDecoder(publicdata.Open(t, "urls/urltestdata.json")).Decode(&items))
	accept, checked := acceptor(t, ""), 0
	absolute, verbatim := regexp.MustCompile(`^(?i)https?://`), regexp.MustCompile(`^https?://[ -~]*$`)
	for _, item := range items {
		var c struct {
			Input, Href, Protocol string
			Base                  *string
			Failure               bool
		}
		if item[0] == '"' { // a comment
			continue
		}
		require.NoError(t, json.Unmarshal(item, &c))
		if c.Base != nil && !absolute.MatchString(c.Input) { // the answer depends on the base
			continue
		}
		checked++
		got, err := accept(c.Input)
		if c.Failure || c.Protocol != "http:" && c.Protocol != "https:" {
			assert.Error(t, err, "%q", c.Input)
			continue
		}
		if !assert.NoError(t, err, "%q", c.Input) {
			continue
		}
		if verbatim.MatchString(c.Input) {
			assert.Equal(t, strings.TrimRight(c.Input, " "), got)
		} else {
			assert.Equal(t, c.Href, got, "%q", c.Input)
		}
	}
	assert.Greater(t, checked, 600)
}

func TestLocationOfALongURL(t *testing.T) {
	accept := acceptor(t, "")
	longest := "https://example.com/" + strings.Repeat("a", maxURLBytes-len("https://example.com/"))
	for given, want := range map[string]string{
		longest:                              longest,
		"https://EXAMPLE.com:443/a/../b?x=|": "https://EXAMPLE.com:443/a/../b?x=|",
		"HTTPS://example.com":                "https://example.com/",
		" https://example.com/a\r\nb":        "https://example.com/ab",
		"https://example.com/\x00?":          "https://example.com/%00?",
		"https://উদাহরণ.বাংলা/ক":             "https://xn--d5b6ci4b4b3a.xn--54b7fta0cc/%E0%A6%95",
	} {
		got, err := accept(given)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, bad := range []string{"", "example.com", "//example.com", "javascript:alert(1)", "ftp://example.com", "http://", "http://a b/", "http://example.com/\xff", longest + "a"} {
		_, err := accept(bad)
		assert.Error(t, err, "%.40q", bad)
	}
}

func TestALocationIsAcceptedAgain(t *testing.T) {
	accept := acceptor(t, "")
	location, err := accept("https://example.com/" + strings.Repeat("ক", 676))
	require.NoError(t, err)
	again, err := accept(location)
	require.NoError(t, err)
	assert.Equal(t, location, again)
	_, err = accept(location + "%E0")
	assert.Error(t, err)
}

func TestOwnAddressIsRefusedInEverySpelling(t *testing.T) {
	accept := acceptor(t, "")
	for _, own := range []string{
		"https://short.example/abcd", "http://SHORT.example./abcd", "https://short.example:443", "http://short.example:443",
		"https://user@short.example", "https://%73hort。example", "https:short.example", `https://short.example\@example.com`,
		"http://short.example:8081", "https://Front.example.:08443/",
		"http://127.0.0.1:8081", "http://localhost:8081", "http://a.localhost:8081", "http://0x7f.1:8081", "http://2130706433:8081",
		"http://[::1]:8081", "http://[::ffff:127.0.0.1]:8081", "http://0:8081",
	} {
		_, err := accept(own)
		assert.ErrorContains(t, err, "back to this service", own)
	}
	for _, other := range []string{"https://www.short.example", "https://short.example@example.com", "https://front.example", "http://127.0.0.1:8082"} {
		_, err := accept(other)
		assert.NoError(t, err, other)
	}
}

func TestBlocklistSeesTheBrowsersHost(t *testing.T) {
	accept := acceptor(t, "bad.example\nউদাহরণ.বাংলা\n192.0.2.1\n2001:DB8::1\n")
	for _, listed := range []string{
		"http://bad.example", "http://a.b.BAD.example.:8080/", "http://good.example@bad.example", `http://bad.example\@good.example`,
		"http://%62ad。example", "http://ｂad.example", "http://ba\td.example", "http://xn--d5b6ci4b4b3a.xn--54b7fta0cc",
		"http://0xc0.0.513", "http://[::ffff:192.0.2.1]", "http://[2001:db8:0::1]",
	} {
		_, err := accept(listed)
		assert.ErrorContains(t, err, "blocklist", listed)
	}
	for _, other := range []string{"http://notbad.example", "http://bad.example.com", "http://bad.example@good.example", "http://good.example/bad.example"} {
		_, err := accept(other)
		assert.NoError(t, err, other)
	}
}
