package counter_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/counter"
)

// A refusal is a Sink and an Applier that fail every write.
type refusal struct {
	counter.Sink
	err error
}

func (r refusal) Merge(context.Context, counter.Tally) error       { return r.err }
func (r refusal) Apply(context.Context, counter.BucketBatch) error { return r.err }

func TestRunReportsWhatItCouldNotDrain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		down := errors.New("down")

		views, err := counter.New(refusal{err: down}, nil)
		require.NoError(t, err)
		require.NoError(t, views.Add(t.Context(), "a", 40))
		require.Error(t, views.Flush(t.Context()))
		require.NoError(t, views.Add(t.Context(), "b", 2))
		err = views.Run(ended)
		require.ErrorIs(t, err, down)
		require.ErrorContains(t, err, "sum to 42")

		for cause, want := range map[error]string{down: "3 counts unsent", counter.ErrExpired: "3 counts are lost"} {
			clicks, err := counter.NewRecorder(refusal{err: cause}, nil)
			require.NoError(t, err)
			for _, key := range []string{"a", "a", "b"} {
				require.NoError(t, clicks.Record(key, time.Now()))
			}
			err = clicks.Run(ended)
			require.ErrorIs(t, err, cause)
			require.ErrorContains(t, err, want)
		}
	})
}
