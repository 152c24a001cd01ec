package trips_test

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gathuni/gathuni/internal/testkit/check"
	"github.com/gathuni/gathuni/internal/testkit/faultproxy"
	"github.com/gathuni/gathuni/internal/testkit/faultrun"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

const (
	deadline = 40 * time.Millisecond
	// slack is for a busy machine.
	slack = 2 * time.Second
	// callers is how many calls a wave makes at once.
	callers = 256
)

type call = func(context.Context) error

func ignore[T any](_ T, err error) error { return err }

// leavesNothing checks for goroutines after all of the test's later cleanups.
func leavesNothing(t *testing.T) {
	before := goleak.IgnoreCurrent()
	t.Cleanup(func() { settle(t, func() error { return goleak.Find(before) }) })
}

// footprint counts the process's goroutines and live heap, without the proxies'.
func footprint() (goroutines, heap int) {
	var profile bytes.Buffer
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1)
	_, stacks, _ := strings.Cut(profile.String(), "\n")
	for stack := range strings.SplitSeq(stacks, "\n\n") {
		var n int
		_, _ = fmt.Sscan(stack, &n)
		if strings.Contains(stack, "faultproxy.(*Proxy).forward") {
			heap -= n * 64 << 10 // each one's buffer
		} else {
			goroutines += n
		}
	}
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return goroutines, heap + int(m.HeapAlloc)
}

// sustain makes waves of calls to a server that is out of reach.
func sustain(ctx context.Context, waves int, calls ...call) check.Outage {
	var o check.Outage
	goroutines, heap := footprint()
	for range waves {
		errs, took := make([]error, callers), make([]time.Duration, callers)
		var wg sync.WaitGroup
		for i := range callers {
			wg.Go(func() {
				start := time.Now()
				ctx, cancel := context.WithTimeout(ctx, deadline)
				defer cancel()
				errs[i] = calls[i%len(calls)](ctx)
				took[i] = time.Since(start)
			})
		}
		wg.Wait()
		o.Errors, o.Overrun = append(o.Errors, errs...), max(o.Overrun, slices.Max(took)-deadline)
	}
	o.Goroutines, o.Bytes = footprint()
	o.Goroutines, o.Bytes = o.Goroutines-goroutines, o.Bytes-heap
	return o
}

// survive hangs the proxy and then has it refuse. After each, every call must work again.
func survive(t *testing.T, proxy *faultproxy.Proxy, most check.OutageLimits, calls ...call) {
	t.Helper()
	serves := func() {
		for _, c := range calls {
			settle(t, func() error {
				ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
				defer cancel()
				return c(ctx)
			})
		}
	}
	serves()
	for _, fault := range []func(){proxy.Hang, proxy.Refuse} {
		fault()
		o := sustain(t.Context(), faultrun.Length(24, 60), calls...)
		proxy.Heal()
		t.Logf("overrun %v, %d goroutines, %d KiB", o.Overrun, o.Goroutines, o.Bytes>>10)
		require.NoError(t, check.Bounded(o, most))
		serves()
		faultrun.Count(t, "fault: server out of reach", 1)
		faultrun.Count(t, "op: calls in an outage", len(o.Errors))
	}
}

func TestRecipePlainRedisCallIgnoresItsDeadline(t *testing.T) {
	proxy := faultproxy.New(t, servers.StartRedis(t).Addr)
	client, _ := openRedis(t, &redis.Options{Addr: proxy.Addr()})
	incr := func(ctx context.Context) error { return client.Incr(ctx, "k").Err() }
	require.NoError(t, incr(t.Context()))
	proxy.Hang()
	var once sync.Once
	o := sustain(t.Context(), 1, func(ctx context.Context) error {
		once.Do(func() { time.AfterFunc(slack+time.Second, proxy.Heal) }) // or the wave outlasts every retry
		return incr(ctx)
	})
	require.ErrorContains(t, check.Bounded(o, redisLimits), "past its deadline")
}

func TestRecipeAbandonedRedisCallsPileUp(t *testing.T) {
	proxy := faultproxy.New(t, servers.StartRedis(t).Addr)
	client, _ := openRedis(t, &redis.Options{Addr: proxy.Addr(), PoolSize: 8, ReadTimeout: time.Minute})
	proxy.Hang()
	o := sustain(t.Context(), 4, func(ctx context.Context) error {
		done := make(chan error, 1)
		go func() { done <- client.Incr(t.Context(), "k").Err() }()
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	require.ErrorContains(t, check.Bounded(o, redisLimits), "more goroutines")
}
