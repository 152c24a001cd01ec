package ratelimit_test

import (
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/ratelimit"
)

func TestInFlightCaps(t *testing.T) {
	for _, bad := range [][2]int{{0, 0}, {-1, 0}, {2, 3}, {2, -1}, {ratelimit.MaxKeys + 1, 0}} {
		_, err := ratelimit.NewInFlight(bad[0], bad[1])
		require.ErrorIs(t, err, ratelimit.ErrInvalid, bad)
	}
	f := must(ratelimit.NewInFlight(3, 2))
	refused := func(key string, want error) {
		_, err := f.Acquire(key)
		require.ErrorIs(t, err, want)
	}
	refused(strings.Repeat("k", ratelimit.MaxKeyBytes+1), ratelimit.ErrInvalid)
	release := must(f.Acquire("a"))
	must(f.Acquire("a"))
	refused("a", ratelimit.ErrKeyBusy)
	must(f.Acquire("b"))
	refused("b", ratelimit.ErrBusy)

	release()
	release()
	must(f.Acquire("a"))
	refused("c", ratelimit.ErrBusy)
	require.Equal(t, ratelimit.InFlightStats{Active: 3, Shed: 3}, f.Stats())
}

func TestInFlightUnderRacingCallers(t *testing.T) {
	f := must(ratelimit.NewInFlight(5, 2))
	var all atomic.Int64
	var byKey [4]atomic.Int64
	var wg sync.WaitGroup
	for worker := range 16 {
		wg.Go(func() {
			key := worker % len(byKey)
			for range 200 {
				release, err := f.Acquire(strconv.Itoa(key))
				if err != nil {
					continue
				}
				assert.LessOrEqual(t, all.Add(1), int64(5))
				assert.LessOrEqual(t, byKey[key].Add(1), int64(2))
				runtime.Gosched()
				all.Add(-1)
				byKey[key].Add(-1)
				release()
			}
		})
	}
	wg.Wait()
	require.Zero(t, f.Stats().Active)
}

func TestInFlightMiddlewareShedsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := must(ratelimit.NewInFlight(2, 1))
		finish := make(chan struct{})
		handler := must(ratelimit.NewInFlightMiddleware(f, nil))(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			<-finish
			if r.RemoteAddr == "192.0.2.9:1" {
				panic(http.ErrAbortHandler)
			}
		}))
		get := func(address string) *httptest.ResponseRecorder {
			w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)
			r.RemoteAddr = address
			handler.ServeHTTP(w, r)
			return w
		}
		go get("192.0.2.1:1")
		go get("192.0.2.2:1")
		synctest.Wait()
		for address, status := range map[string]int{"192.0.2.1:2": 429, "192.0.2.3:1": 503} {
			w := get(address)
			require.Equal(t, status, w.Code)
			require.Equal(t, "1", w.Header().Get("Retry-After"))
		}

		close(finish)
		synctest.Wait()
		require.Equal(t, 200, get("192.0.2.3:1").Code)
		require.Panics(t, func() { get("192.0.2.9:1") })
		require.Zero(t, f.Stats().Active)
	})
}
