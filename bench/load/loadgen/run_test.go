package loadgen_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/bench/load/loadgen"
)

// load runs a script of one request, which expects a 200, against h.
func load(ctx context.Context, t *testing.T, opts loadgen.Options, h http.HandlerFunc) (loadgen.Result, error) {
	server := httptest.NewServer(h)
	defer server.Close()
	target, err := loadgen.NewTarget(server.URL, nil)
	require.NoError(t, err)
	return loadgen.Run(ctx, target, loadgen.Script{target.Request("GET", "/", "", "", 200)}, &opts)
}

func TestEveryDueRequestIsAccountedFor(t *testing.T) {
	var served atomic.Int64
	result, err := load(t.Context(), t, loadgen.Options{Rate: 400, Duration: 250 * time.Millisecond, Connections: 4}, func(w http.ResponseWriter, _ *http.Request) {
		served.Add(1)
		w.Header().Set("Content-Length", strconv.Itoa(50_000)) // several reads
		_, _ = w.Write(make([]byte, 50_000))
	})
	require.NoError(t, err)
	assert.Equal(t, served.Load(), result.Answered)
	assert.EqualValues(t, 100, result.Answered+result.Unsent)
}

// Only one request is slow, but all that fell due behind it have waited too. The
// bounds are lower ones, which a busy machine cannot break.
func TestAStallDelaysAllThatFellDue(t *testing.T) {
	for _, stall := range []time.Duration{200 * time.Millisecond, 400 * time.Millisecond} {
		var stalled atomic.Bool
		result, err := load(t.Context(), t, loadgen.Options{Rate: 1000, Duration: 200 * time.Millisecond, Connections: 1}, func(http.ResponseWriter, *http.Request) {
			if !stalled.Swap(true) {
				time.Sleep(stall)
			}
		})
		require.NoError(t, err)
		assert.EqualValues(t, 200, result.Answered+result.Unsent)
		assert.GreaterOrEqual(t, result.P50, stall-101*time.Millisecond)
		assert.GreaterOrEqual(t, result.Max, stall)
	}
}

func TestWrongAnswers(t *testing.T) {
	flatOut := loadgen.Options{Duration: 200 * time.Millisecond, Connections: 2}
	result, err := load(t.Context(), t, flatOut, http.NotFound)
	require.ErrorIs(t, err, loadgen.ErrStatus)
	assert.ErrorContains(t, err, "GET / gave 404, not 200")
	assert.Equal(t, result.Answered, result.Wrong)
	assert.Zero(t, result.Refused)

	result, err = load(t.Context(), t, flatOut, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	require.ErrorIs(t, err, loadgen.ErrStatus)
	assert.Equal(t, result.Answered, result.Refused)

	_, err = load(t.Context(), t, flatOut, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "chunked")
		w.(http.Flusher).Flush()
	})
	assert.ErrorContains(t, err, "Content-Length")
}

func TestCancelStopsARun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := load(ctx, t, loadgen.Options{Rate: 1, Duration: time.Hour}, func(http.ResponseWriter, *http.Request) { cancel() })
	assert.ErrorIs(t, err, context.Canceled)
}

// NewTarget only reads its argument, so nothing here is contacted.
func TestTargets(t *testing.T) {
	for url, want := range map[string]error{
		"http://127.0.0.1:1": nil, "http://localhost:1/": nil, "http://[::1]:1": nil,
		"http://service.invalid": loadgen.ErrRemote, "http://localhost.invalid": loadgen.ErrRemote,
		"": loadgen.ErrInvalid, "https://localhost": loadgen.ErrInvalid, "http://localhost/path": loadgen.ErrInvalid,
		"http://localhost@service.invalid": loadgen.ErrInvalid,
	} {
		_, err := loadgen.NewTarget(url, nil)
		assert.ErrorIs(t, err, want, url)
	}
	_, err := loadgen.NewTarget("http://service.invalid", &loadgen.TargetOptions{Own: true})
	assert.NoError(t, err)
}

func TestOnceEndsWithTheScript(t *testing.T) {
	for _, rate := range []int{0, 1000} {
		result, err := load(t.Context(), t, loadgen.Options{Rate: rate, Duration: time.Hour, Connections: 4, Once: true}, func(http.ResponseWriter, *http.Request) {})
		require.NoError(t, err)
		assert.EqualValues(t, 1, result.Answered)
		assert.Zero(t, result.Unsent)
	}
}
