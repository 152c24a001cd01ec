package main

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/playground/scene"
)

func post(t *testing.T, name, body string) (status int, answer string) {
	w := httptest.NewRecorder()
	newHandler().ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/scenes/"+name, strings.NewReader(body)))
	return w.Code, w.Body.String()
}

func actions(n int, action string) string {
	return `{"Actions":[` + strings.Repeat(action+",", n-1) + action + `]}`
}

func TestBadSessionsAreRefused(t *testing.T) {
	for _, c := range []struct{ scene, body, want string }{
		{"keys", ``, "cannot read"},
		{"keys", `{"Action":[]}`, "unknown field"},
		{"keys", `{"Settings":{"bundle":1e30}}`, "cannot read"},
		{"keys", strings.Repeat(" ", maxBodyBytes+1), "too large"},
		{"keys", `{"Settings":{"bundle":5}}`, "from 4 to 10 in steps of 2"},
		{"keys", `{"Settings":{"colour":1}}`, "no setting"},
		{"keys", actions(1, `{"Do":"bundle","N":4}`), "no action"},
		{"keys", actions(1, `{"Do":"issue","N":2}`), "outside 0 to 1"},
		{"keys", actions(1, `{"Do":"number","N":-1}`), "must be from 0"},
		{"quadtree", actions(1, `{"Do":"add","X":1001}`), "off a map"},
		{"limits", actions(scene.MaxActions+1, `{"Do":"step"}`), "the limit is 500"},
	} {
		status, answer := post(t, c.scene, c.body)
		assert.Equal(t, http.StatusBadRequest, status, c.want)
		assert.Contains(t, answer, c.want)
	}
}

func TestTheLongestSessionFits(t *testing.T) {
	status, answer := post(t, "keys", actions(scene.MaxActions, `{"Do":"number","N":3521614606207,"X":1000,"Y":1000}`))
	assert.Equal(t, http.StatusOK, status)
	assert.Contains(t, answer, `"ActionsLeft":0`)
	assert.Contains(t, answer, "ZZZZZZZ")
}

func TestTabsDoNotDisturbOneAnother(t *testing.T) {
	var tabs sync.WaitGroup
	for _, s := range scene.All {
		_, alone := post(t, s.Name, actions(5, `{"Do":"step"}`))
		for range 2 {
			tabs.Go(func() {
				status, together := post(t, s.Name, actions(5, `{"Do":"step"}`))
				assert.Equal(t, http.StatusOK, status)
				assert.Equal(t, alone, together)
			})
		}
	}
	tabs.Wait()
}

func TestThePageNamesFilesThatExist(t *testing.T) {
	onward := regexp.MustCompile(`(?:textbook|library): "(.+?)"`)
	for _, s := range scene.All {
		script, err := files.ReadFile("page/scenes/" + s.Name + ".js")
		require.NoError(t, err)
		lists := onward.FindAllStringSubmatch(string(script), -1)
		require.NotEmpty(t, lists, s.Name)
		for _, list := range lists {
			for name := range strings.SplitSeq(list[1], ", ") {
				_, err := os.Stat("../../" + name)
				assert.NoError(t, err)
			}
		}
	}
}

func TestBadArguments(t *testing.T) {
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	assert.ErrorContains(t, run(t.Context(), []string{"-addr", taken.Addr().String()}, io.Discard), "another address with -addr")
	assert.ErrorContains(t, run(t.Context(), []string{"quadtree"}, io.Discard), "choose a scene on the page")
}
