package ratelimit_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/ratelimit"
)

func perYear(n int) ratelimit.Limit { return ratelimit.Limit{Count: n, Per: year} }

func TestWithKeepsWhatWasSpent(t *testing.T) {
	for _, a := range algorithms {
		ctx := t.Context()
		l := must(ratelimit.New(perYear(1000), &ratelimit.Options{Algorithm: a}))
		require.True(t, must(l.AllowN(ctx, "k", 1000)).Allowed)
		require.False(t, must(must(l.With(perYear(500))).Allow(ctx, "k")).Allowed)
		require.Equal(t, 499, must(must(l.With(perYear(1500))).Allow(ctx, "k")).Remaining)
		require.False(t, must(l.Allow(ctx, "k")).Allowed)
		require.Equal(t, 999, must(l.Allow(ctx, "other")).Remaining)

		_, err := l.With(ratelimit.Limit{})
		require.ErrorIs(t, err, ratelimit.ErrInvalid)
		_, err = must(l.With(perYear(5))).AllowN(ctx, "new", 6)
		require.ErrorIs(t, err, ratelimit.ErrInvalid)
	}
}

// Tables grow and are swept meanwhile, and each key must keep its own limit through that.
func TestEveryKeyKeepsItsOwnLimit(t *testing.T) {
	for _, a := range algorithms {
		synctest.Test(t, func(t *testing.T) {
			const keys = 5000
			ctx := t.Context()
			l := must(ratelimit.New(ratelimit.Limit{Count: 1, Per: time.Hour}, &ratelimit.Options{Algorithm: a}))
			per := func(i int) time.Duration { return time.Duration(1+i%120) * time.Minute }
			for i := range keys {
				own := must(l.With(ratelimit.Limit{Count: 2, Per: per(i)}))
				require.True(t, must(own.AllowN(ctx, strconv.Itoa(i), 2)).Allowed)
			}
			for i := range keys {
				require.Equal(t, per(i), must(l.Allow(ctx, strconv.Itoa(i))).RetryAfter)
			}
			time.Sleep(2 * time.Hour)
			for range 200 {
				time.Sleep(100 * time.Millisecond)
				must(l.Allow(ctx, "regular"))
			}
			require.Equal(t, 1, l.Stats().Keys)
		})
	}
}

func TestPeekAndResetOnAFullLimiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		l := must(ratelimit.New(perYear(2), &ratelimit.Options{MaxKeys: 1}))
		require.Equal(t, ratelimit.Decision{Allowed: true, Remaining: 2}, must(l.Peek(ctx, "a", 2)))
		require.NoError(t, l.Refund(ctx, "a", 1))
		require.Zero(t, l.Stats().Keys)

		must(l.AllowN(ctx, "a", 2))
		require.Equal(t, must(l.Allow(ctx, "a")), must(l.Peek(ctx, "a", 1)))
		_, err := l.Peek(ctx, "b", 1)
		require.ErrorIs(t, err, ratelimit.ErrFull)
		require.Zero(t, l.Stats().Full)

		require.ErrorIs(t, l.Refund(ctx, "a", -1), ratelimit.ErrInvalid)
		require.NoError(t, l.Reset(ctx, "a"))
		require.True(t, must(l.Allow(ctx, "b")).Allowed, "a reset frees the key's place")
	})
}

func TestRefundDuringAnOutage(t *testing.T) {
	for _, outage := range []ratelimit.Outage{ratelimit.FailClosed, ratelimit.FailOpen, ratelimit.FailLocal} {
		l := must(ratelimit.New(perYear(5), &ratelimit.Options{Name: "api", Store: &remote{err: errDown}, Outage: outage}))
		require.ErrorIs(t, l.Refund(t.Context(), "k", 1), ratelimit.ErrUnavailable)
		require.ErrorIs(t, l.Reset(t.Context(), "k"), ratelimit.ErrUnavailable)
		require.EqualValues(t, 2, l.Stats().Outages)
	}

	ctx, store := t.Context(), &remote{err: errDown}
	l := must(ratelimit.New(perYear(5), &ratelimit.Options{Name: "api", Store: store, Outage: ratelimit.FailLocal}))
	require.Equal(t, 3, must(must(l.With(perYear(7))).AllowN(ctx, "k", 4)).Remaining)
	require.ErrorIs(t, l.Refund(ctx, "k", 1), ratelimit.ErrUnavailable)
	require.Equal(t, 2, must(l.Peek(ctx, "k", 1)).Remaining)
	store.err = nil
	require.NoError(t, l.Reset(ctx, "k"))
	store.err = errDown
	require.Equal(t, 5, must(l.Peek(ctx, "k", 1)).Remaining)
}

func TestWaitUnderAnotherLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Hour)
		defer cancel()
		l := must(ratelimit.New(ratelimit.Limit{Count: 1, Per: time.Hour}, nil))
		require.NoError(t, l.Wait(ctx, "k"))
		go func() { _ = l.Wait(ctx, "k") }()
		synctest.Wait()

		start := time.Now()
		require.NoError(t, must(l.With(perSecond(5))).Wait(ctx, "k"))
		require.Zero(t, time.Since(start), "it does not queue behind the lower limit")
	})
}

func TestMiddlewareChoosesRules(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // it is midnight in UTC on 1 January
		dhaka := time.FixedZone("Dhaka", 6*60*60)
		l := must(ratelimit.New(ratelimit.Limit{Count: 1}, &ratelimit.Options{Name: "day", Algorithm: ratelimit.CalendarDay, Zone: dhaka}))
		limit := must(ratelimit.NewMiddleware(l, &ratelimit.MiddlewareOptions{
			Rules: func(r *http.Request) ([]ratelimit.Rule, error) {
				switch r.URL.Path {
				case "/pro":
					return []ratelimit.Rule{{Name: "day", Limit: ratelimit.Limit{Count: 3}, Algorithm: ratelimit.CalendarDay}}, nil
				case "/misspelt":
					return []ratelimit.Rule{{Name: "dya"}}, nil
				case "/down":
					return nil, errors.New("no plans")
				}
				return nil, nil
			},
		}))
		handler := limit(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		for _, want := range []struct {
			path                     string
			status                   int
			policy, left, retryAfter string
		}{
			{"/", 200, `"day";q=1`, `"day";r=0;t=64800`, ""},
			{"/down", 503, "", "", "1"},
			{"/misspelt", 503, "", "", "1"},
			{"/pro", 200, `"day";q=3`, `"day";r=1;t=64800`, ""},
			{"/", 429, `"day";q=1`, `"day";r=0;t=64800`, "64800"},
		} {
			w := httptest.NewRecorder()
			handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, want.path, nil))
			require.Equal(t, want.status, w.Code, want.path)
			require.Equal(t, want.policy, w.Header().Get("RateLimit-Policy"))
			require.Equal(t, want.left, w.Header().Get("RateLimit"))
			require.Equal(t, want.retryAfter, w.Header().Get("Retry-After"))
		}
	})
}
