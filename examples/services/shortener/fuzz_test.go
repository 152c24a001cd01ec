package main

import (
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
