package peers

import (
	"context"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/sethvargo/go-limiter"
	"github.com/sethvargo/go-limiter/memorystore"
	"github.com/stretchr/testify/require"
	"github.com/throttled/throttled/v2"
	"github.com/throttled/throttled/v2/store/memstore"
	"golang.org/x/time/rate"

	"github.com/gathuni/gathuni/bench/harness"
	"github.com/gathuni/gathuni/ratelimit"
)

type limiterGoLimiter struct{ store limiter.Store }

func newLimiterGoLimiter(count int, per time.Duration) *limiterGoLimiter {
	store, err := memorystore.New(&memorystore.Config{Tokens: uint64(count), Interval: per, DisablePurge: true})
	if err != nil {
		panic(err)
	}
	return &limiterGoLimiter{store}
}

func (l *limiterGoLimiter) Allow(key string) bool {
	_, _, _, ok, err := l.store.Take(context.Background(), key)
	return ok && err == nil
}

type limiterThrottled struct{ gcra *throttled.GCRARateLimiterCtx }

func newLimiterThrottled(count int, per time.Duration) limiterThrottled {
	store, err := memstore.NewCtx(0) // with no bound it keeps no LRU list
	if err != nil {
		panic(err)
	}
	gcra, err := throttled.NewGCRARateLimiterCtx(store, throttled.RateQuota{
		MaxRate: throttled.PerDuration(count, per), MaxBurst: count - 1,
	})
	if err != nil {
		panic(err)
	}
	gcra.SetMaxCASAttemptsLimit(1 << 30) // by default it gives up on a contended key
	return limiterThrottled{gcra}
}

func (l limiterThrottled) Allow(key string) bool {
	limited, _, err := l.gcra.RateLimitCtx(context.Background(), key, 1)
	return !limited && err == nil
}

// limiterTimeRate gives x/time/rate the keys that it lacks.
type limiterTimeRate struct {
	limit rate.Limit
	burst int
	byKey sync.Map
}

func newLimiterTimeRate(count int, per time.Duration) *limiterTimeRate {
	return &limiterTimeRate{limit: rate.Every(per / time.Duration(count)), burst: count}
}

func (l *limiterTimeRate) Allow(key string) bool {
	bucket, ok := l.byKey.Load(key)
	if !ok {
		bucket, _ = l.byKey.LoadOrStore(key, rate.NewLimiter(l.limit, l.burst))
	}
	return bucket.(*rate.Limiter).Allow()
}

// go-limiter runs every workload. The other two run only those in which they come near it.
func BenchmarkLimiter(b *testing.B) {
	harness.Bench(b,
		harness.ForLimiter("go-limiter", newLimiterGoLimiter),
		harness.ForLimiter("throttled", newLimiterThrottled).Only("work=million-keys"),
		harness.ForLimiter("x-time-rate", newLimiterTimeRate).Only("admitted/goroutines=2", "denied/goroutines=2"),
	)
}

func BenchmarkGrowthLimiter(b *testing.B) {
	scaleUp(b, "limiter-new-keys", 100_000, func(b *testing.B, n int) func() {
		return func() {
			ctx := b.Context()
			// The period is so long that no key goes idle and is forgotten during a run.
			l, err := ratelimit.New(ratelimit.Limit{Count: 100, Per: 365 * 24 * time.Hour}, nil)
			require.NoError(b, err)
			for i := range n {
				if d, err := l.Allow(ctx, "user:"+strconv.Itoa(10_000_000+i)); !d.Allowed {
					b.Fatalf("a new key was denied; error: %v", err)
				}
			}
		}
	})
}
