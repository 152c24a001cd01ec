package main

import (
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/app"
)

// FuzzLongURL only parses. It contacts no host.
func FuzzLongURL(f *testing.F) {
	for _, seed := range []string{
		"https://example.com/a b?q=1#f ", "HTTP:\\\\ঢাকা.example/\r\n", "http://u:p@[2001:db8::1]:80/", "http://xn--a.example", "https://short.example./x",
	} {
		f.Add(seed)
	}
	targets, err := newTargets(app.Config{}.Origin, "http://127.0.0.1:8081", "https://short.example", "")
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, longURL string) {
		location, err := targets.accept(&http.Request{Host: "short.example"}, longURL)
		if err != nil {
			require.ErrorContains(t, err, "the URL")
			return
		}
		require.Regexp(t, `^https?://`, location)
		require.False(t, strings.ContainsFunc(location, func(r rune) bool { return r < ' ' || r > '~' }), "a header cannot carry %q", location)

		// The visitor must reach the server that was checked.
		checked, err := parseHTTP(longURL)
		require.NoError(t, err)
		visited, err := parseHTTP(location)
		require.NoError(t, err)
		require.Equal(t, serverOf(checked), serverOf(visited))
		require.NotEqual(t, "short.example:", serverOf(visited))
	})
}

// Whatever a list holds, each entry must be in the one spelling that lookups use.
func FuzzBlocklist(f *testing.F) {
	for _, seed := range []string{
		"host\r\n*.Bad.example # why\r\n", "127.0.0.1 localhost\n0.0.0.0 a.example বাংলা.example\n::1 ip6-localhost",
		"[Adblock Plus]\n||a.example^$doc\n@@||b.a.example^\nc.example##.ad", "\xff\xfea\x00.\x00b\x00", "\"[::ffff:192.0.2.1]\";",
	} {
		f.Add(seed)
	}
	slog.SetLogLoggerLevel(slog.LevelError)
	f.Fuzz(func(t *testing.T, text string) {
		list, err := readBlocklist(strings.NewReader(text))
		if err != nil {
			require.ErrorContains(t, err, "line ")
			return
		}
		for host, blocked := range list {
			again, ok := blockedHost(host)
			require.True(t, ok, host)
			require.Equal(t, host, again)
			require.Equal(t, blocked, list.covers(host), host)
		}
	})
}
