package ratelimit_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/ratelimit"
)

var errDown = errors.New("connection refused")

// remote is a store for one limiter that can fail, or answer late.
type remote struct {
	ledger ratelimit.Ledger
	err    error
	delay  time.Duration
}

func (r *remote) Open(p ratelimit.Policy) (_ ratelimit.Ledger, err error) {
	r.ledger, err = must(ratelimit.NewMemoryStore(nil)).Open(p)
	return r, err
}

func (r *remote) Peek(ctx context.Context, keys []string, cost int, out []ratelimit.Decision) error {
	return cmp.Or(r.err, r.ledger.Peek(ctx, keys, cost, out))
}

func (r *remote) Refund(ctx context.Context, keys []string, cost int) error {
	if r.err != nil {
		return r.err
	}
	return r.ledger.Refund(ctx, keys, cost)
}

func (r *remote) With(rules []ratelimit.Rule) (ratelimit.Ledger, error) {
	ledger, err := r.ledger.With(rules)
	return &remote{ledger, r.err, r.delay}, err
}

func (r *remote) Take(ctx context.Context, keys []string, cost int, out []ratelimit.Decision) error {
	if r.err != nil {
		return r.err
	}
	err := r.ledger.Take(ctx, keys, cost, out)
	select {
	case <-time.After(r.delay):
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func TestEqualNamesShareAStore(t *testing.T) {
	store := must(ratelimit.NewMemoryStore(nil))
	allow := func(name string, per time.Duration) bool {
		l := must(ratelimit.New(ratelimit.Limit{Count: 1, Per: per}, &ratelimit.Options{Name: name, Store: store}))
		return must(l.Allow(t.Context(), "k")).Allowed
	}
	require.True(t, allow("api", year))
	require.False(t, allow("api", year))
	require.True(t, allow("login", year))
	require.False(t, allow("api", 2*year))
}

func TestOutage(t *testing.T) {
	for outage, want := range map[ratelimit.Outage]int{ratelimit.FailClosed: 0, ratelimit.FailOpen: 3, ratelimit.FailLocal: 2} {
		for _, store := range []remote{{err: errDown}, {delay: time.Hour}} {
			synctest.Test(t, func(t *testing.T) {
				var log bytes.Buffer
				l := must(ratelimit.New(ratelimit.Limit{Count: 2, Per: year}, &ratelimit.Options{
					Name: "api", Store: &store, Outage: outage, Timeout: time.Millisecond,
					Logger: slog.New(slog.NewTextHandler(&log, nil)),
				}))
				admitted := 0
				for range 3 {
					d, err := l.Allow(t.Context(), "k")
					require.Equal(t, outage == ratelimit.FailClosed, errors.Is(err, ratelimit.ErrUnavailable))
					if d.Allowed {
						admitted++
					}
				}
				require.Equal(t, want, admitted)
				require.Equal(t, 1, strings.Count(log.String(), "\n"))

				store.err, store.delay = nil, 0
				require.Equal(t, 1, must(l.Allow(t.Context(), "other")).Remaining)
				require.EqualValues(t, 3, l.Stats().Outages)
			})
		}
	}
}

func TestGivingUpIsNoOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &remote{delay: 100 * time.Millisecond}
		l := must(ratelimit.New(perSecond(5), &ratelimit.Options{Name: "api", Store: store, Outage: ratelimit.FailOpen}))
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_, err := l.Allow(ctx, "k")
		require.ErrorIs(t, err, context.DeadlineExceeded)

		ctx, cancel = context.WithCancel(t.Context())
		time.AfterFunc(time.Millisecond, cancel)
		require.NoError(t, l.Wait(ctx, "k"), "the store granted it before the cancellation")

		store.err = ratelimit.ErrFull
		_, err = l.Allow(t.Context(), "k")
		require.ErrorIs(t, err, ratelimit.ErrFull)
		require.Equal(t, ratelimit.Stats{Full: 1}, l.Stats())
	})
}
