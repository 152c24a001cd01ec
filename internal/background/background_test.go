package background_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/gathuni/gathuni/internal/background"
)

var errDown = errors.New("down")

func TestDelayDoublesWithJitterUpToMax(t *testing.T) {
	backoff := background.Backoff{First: time.Second, Max: 5 * time.Second}
	for failures, longest := range map[int]time.Duration{1: time.Second, 3: 4 * time.Second, 4: 5 * time.Second, 1 << 30: 5 * time.Second} {
		seen := map[time.Duration]bool{}
		for range 100 {
			delay := backoff.Delay(failures)
			assert.True(t, longest/2 <= delay && delay <= longest, "%v after %d failures", delay, failures)
			seen[delay] = true
		}
		assert.Greater(t, len(seen), 50)
	}
}

func TestRetryStopsAtAnErrorThatIsNotRetryable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results := []error{errDown, errDown, errors.ErrUnsupported, nil}
		err := background.DefaultBackoff.Retry(t.Context(), func(err error) bool { return errors.Is(err, errDown) }, func() error {
			err := results[0]
			results = results[1:]
			return err
		})
		assert.ErrorIs(t, err, errors.ErrUnsupported)
	})
}

func TestLoopOutlastsARoundThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		rounds, failures := 0, 0
		background.Loop{
			Interval: time.Second,
			Timeout:  10 * time.Second,
			Failed:   func(error) { failures++ },
			Work: func(ctx context.Context) error {
				if rounds++; rounds == 1 {
					<-ctx.Done()
				}
				return ctx.Err()
			},
		}.Run(ctx)
		assert.Equal(t, 1, failures)
		assert.Equal(t, 49, rounds)
	})
}

func TestDrainReportsWhatStillFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		assert.NoError(t, background.Drain(ended, time.Second, context.Context.Err))

		start := time.Now()
		assert.ErrorIs(t, background.Drain(ended, time.Second, func(context.Context) error { return errDown }), errDown)
		assert.Equal(t, time.Second, time.Since(start))
	})
}

func TestWithGraceEndsLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		longer, stop := background.WithGrace(ctx, 2*time.Second)
		defer stop()
		start := time.Now()
		<-longer.Done()
		assert.Equal(t, 3*time.Second, time.Since(start))
	})
}
