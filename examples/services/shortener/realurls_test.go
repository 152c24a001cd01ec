package main_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/testkit/publicdata"
)

// verbatim matches the URLs that must come back exactly as they were given.
var verbatim = regexp.MustCompile(`^https?://[ -~]*$`)

func testRealURLs(t *testing.T, d *deployment) {
	text, err := io.ReadAll(publicdata.Open(t, "urls/free-programming-books-urls.txt.gz"))
	require.NoError(t, err)
	all := strings.Split(strings.TrimSpace(string(text)), "\n")
	require.Len(t, all, 10_675)
	token := newToken(t, d.At(0).Client)
	together(t, len(all), func(i int) {
		got := location(t, d.At(i+1), shorten(t, d.At(i).As(token), all[i]))
		if verbatim.MatchString(all[i]) {
			assert.Equal(t, all[i], got)
			return
		}
		assert.Regexp(t, verbatim, got)
		want, errWant := url.PathUnescape(all[i])
		got, errGot := url.PathUnescape(got)
		assert.Equal(t, []any{want, nil, nil}, []any{got, errWant, errGot})
	})
}

func testBrowserURLs(t *testing.T, d *deployment) {
	var entries []json.RawMessage
	require.NoError(t, json.NewDecoder(publicdata.Open(t, "urls/urltestdata.json")).Decode(&entries))
	user, accepted := newUser(t, d), 0
	for _, entry := range entries {
		var c struct {
			Input, Href, Protocol string
			Base                  *string
			Failure               bool
		}
		// The rest are comments, and URLs whose meaning may depend on a page's.
		if json.Unmarshal(entry, &c) != nil || c.Base != nil && !strings.HasPrefix(c.Input, "http://") && !strings.HasPrefix(c.Input, "https://") {
			continue
		}
		answer := user.Post(t, urls, object{"long_url": c.Input})
		if c.Failure || c.Protocol != "http:" && c.Protocol != "https:" {
			assert.Equal(t, http.StatusBadRequest, answer.Status, "%q", c.Input)
		} else if assert.Equal(t, http.StatusCreated, answer.Status, "%q: %s", c.Input, answer.Body) {
			got := location(t, d.At(1), answer.Field("code"))
			if verbatim.MatchString(c.Input) {
				c.Href = strings.TrimRight(c.Input, " ") // no header can end in a space
			}
			assert.Equal(t, c.Href, got, "%q", c.Input)
			accepted++
		}
	}
	assert.Greater(t, accepted, 100)
}
