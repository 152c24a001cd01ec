package counter_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/events"
)

func newBuckets() *counter.Buckets {
	return must(counter.NewBuckets(counter.NewMemoryBucketStore(), nil))
}

type fakeLog struct {
	fault  fault
	events []events.Event
}

func (l *fakeLog) Publish(_ context.Context, es ...events.Event) error {
	return l.fault("publish", func() error { l.events = append(l.events, es...); return nil })
}

func TestSeriesAgreesWithAScan(t *testing.T) {
	base := time.Date(2026, 3, 1, 0, 0, 0, 0, time.FixedZone("Dhaka", 6*3600))
	seconds := rapid.Map(rapid.IntRange(0, 1200), func(s int) time.Time { return base.Add(time.Duration(s) * time.Second) })
	rapid.Check(t, func(t *rapid.T) {
		b, clicks := newBuckets(), rapid.SliceOf(seconds).Draw(t, "clicks")
		for _, at := range clicks {
			require.NoError(t, b.Record(ctx, "k", at, 1))
			require.NoError(t, b.Record(ctx, "k2", at, 5))
		}
		from := seconds.Draw(t, "from")
		to := from.Add(time.Duration(rapid.IntRange(1, 1200).Draw(t, "length")) * time.Second)
		step := time.Duration(rapid.IntRange(1, 7).Draw(t, "step")) * time.Minute
		var want []counter.Point
		for start := from.Truncate(time.Minute); start.Before(to); start = start.Add(step) {
			p := counter.Point{Start: start}
			for _, at := range clicks {
				if !at.Before(start) && at.Before(start.Add(step)) && at.Truncate(time.Minute).Before(to) {
					p.Count++
				}
			}
			want = append(want, p)
		}
		require.Equal(t, want, must(b.Series(ctx, "k", from, to, step)))
		require.EqualValues(t, len(clicks), must(b.Total(ctx, "k")))
	})
}

func TestClicksCountOnceThroughALossyLog(t *testing.T) {
	log, b := &fakeLog{fault: chaos(rand.New(rand.NewPCG(1, 2)).IntN)}, newBuckets()
	r := must(counter.NewRecorder(must(counter.NewBatchPublisher(log, "clicks")), nil))
	for range 50 {
		for range 20 {
			require.NoError(t, r.Record("k", time.Now()))
		}
		_ = r.Flush(ctx)
	}
	log.fault = healthy
	stop := start(r.Run)
	require.NoError(t, stop())
	require.Positive(t, r.Stats().Failures)
	for _, e := range append(log.events, log.events...) {
		require.NoError(t, b.Handle(ctx, e))
	}
	require.EqualValues(t, 1000, must(b.Total(ctx, "k")))
}

func TestRecorderIsBoundedAndItsLargestBatchFitsAnEvent(t *testing.T) {
	const limit = counter.MaxBatchBuckets + 1
	log, now := &fakeLog{fault: failBefore("publish")}, time.Now()
	r := must(counter.NewRecorder(must(counter.NewBatchPublisher(log, "clicks")), &counter.RecorderOptions{MaxBuckets: limit}))
	key := func(i int) string { return fmt.Sprintf("%s%03d", strings.Repeat("<", counter.MaxKeyBytes-3), i) }
	for range 2 {
		for i := range limit {
			require.NoError(t, r.Record(key(i), now))
		}
		require.ErrorIs(t, r.Flush(ctx), errFault)
	}
	require.ErrorIs(t, r.Record("new", now), counter.ErrFull)
	require.NoError(t, r.Record(key(0), now))
	log.fault = healthy
	require.NoError(t, r.Flush(ctx))
	b := newBuckets()
	for _, e := range log.events {
		require.NoError(t, b.Handle(ctx, e))
	}
	require.Equal(t, []int64{3, 2, 0}, must(b.Totals(ctx, []string{key(0), key(limit - 1), "new"})))
}

func TestForgottenBatchIsRefusedNotDoubled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := must(counter.NewBuckets(counter.NewMemoryBucketStore(), &counter.BucketsOptions{Remember: time.Hour}))
		log := &fakeLog{fault: healthy}
		r := must(counter.NewRecorder(must(counter.NewBatchPublisher(log, "clicks")), nil))
		require.NoError(t, r.Record("k", time.Now()))
		require.NoError(t, r.Flush(ctx))
		stop := start(b.Run)
		for range 2 {
			require.NoError(t, b.Handle(ctx, log.events[0]))
			wait(45 * time.Minute)
		}
		err := b.Handle(ctx, log.events[0])
		require.ErrorIs(t, err, counter.ErrExpired)
		require.ErrorIs(t, err, events.ErrPermanent)
		require.NoError(t, b.Record(ctx, "k", time.Now().AddDate(-1, 0, 0), 1))
		require.EqualValues(t, 2, must(b.Total(ctx, "k")))
		require.NoError(t, stop())
	})
}

func TestOnlyHopelessEventsArePermanent(t *testing.T) {
	b := newBuckets()
	good := must(events.New("clicks", "", counter.BatchEventType, counter.BucketBatch{ID: "a", Made: time.Now()}))
	for _, e := range []events.Event{
		{Type: "other", Data: good.Data},
		{Type: good.Type, Data: []byte(`[]`)},
		{Type: good.Type, Data: []byte(`{}`)},
	} {
		require.ErrorIs(t, b.Handle(ctx, e), events.ErrPermanent)
	}
	ended, cancel := context.WithCancel(ctx)
	cancel()
	err := b.Handle(ended, good)
	require.ErrorIs(t, err, context.Canceled)
	require.NotErrorIs(t, err, events.ErrPermanent)
}

func TestTopWidensItsWindowToWholeMinutes(t *testing.T) {
	b, noon := newBuckets(), time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	for i, key := range []string{"before", "first", "last", "after"} {
		require.NoError(t, b.Record(ctx, key, noon.Add(time.Duration(i-1)*time.Minute), int64(i+1)))
	}
	from := noon.Add(30 * time.Second)
	want := []counter.KeyCount{{Key: "last", Count: 3}, {Key: "first", Count: 2}}
	require.Equal(t, want, must(b.Top(ctx, from, from.Add(time.Minute), 10)))
	require.Empty(t, must(b.Top(ctx, from, from, 10)))
	require.ErrorIs(t, errOf(b.Top(ctx, from, noon, 10)), counter.ErrInvalid)
	require.ErrorIs(t, errOf(b.Top(ctx, time.Time{}, noon, 10)), counter.ErrInvalid)
}
