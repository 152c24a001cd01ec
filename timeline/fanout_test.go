package timeline_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/timeline"
)

// A queue is a log with one partition.
type queue struct {
	events []events.Event
	err    error
}

func (q *queue) Publish(_ context.Context, es ...events.Event) error {
	if q.err == nil {
		q.events = append(q.events, es...)
	}
	return q.err
}

// crowd gives author 100 fifty followers and author 200 one, all with warm lists.
func crowd(t *testing.T) rig {
	r := newRig(t, timeline.Options{Batch: 10})
	r.follow(50, 200)
	for _, user := range down(50, 1) {
		r.follow(user, 100)
		require.Empty(t, r.home(user))
	}
	return r
}

func TestHandlerTakesTurnsAndResumes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, log := crowd(t), &queue{}
		for _, p := range []timeline.Post{r.commit(100, 1), r.commit(200, 2)} {
			e, err := timeline.NewPostCreated(p)
			require.NoError(t, err)
			require.NoError(t, log.Publish(ctx, e))
		}
		var worker rig
		handle := func(i int) error {
			worker = r.process() // no worker lives past one event
			handler, err := worker.Handler(log)
			require.NoError(t, err)
			time.Sleep(time.Second)
			return handler(ctx, log.events[i])
		}

		log.err = errDown
		require.ErrorIs(t, handle(0), errDown)
		log.err = nil
		require.NoError(t, handle(0))
		require.NoError(t, handle(1))
		require.Equal(t, []int64{2}, r.home(50), "the small post did not wait for the large one")

		for i := 2; i < len(log.events); i++ {
			require.NoError(t, handle(i))
		}
		require.Len(t, log.events, 6)
		require.Equal(t, timeline.Stats{Pushes: 10, Delivered: 1, Lag: 7 * time.Second}, worker.Stats())
		for _, user := range down(50, 1) {
			require.Contains(t, r.home(user), int64(1))
		}
		require.NoError(t, handle(0))
		require.Equal(t, log.events[2].ID, log.events[6].ID)
	})
}

func TestHandlerRefusesWhatItCannotRead(t *testing.T) {
	handler, err := newRig(t, timeline.Options{}).Handler(&queue{})
	require.NoError(t, err)
	for _, data := range []string{
		`[`, `null`, `{"version":1}`, `{"version":1,"post_id":1,"author_id":1}`,
		`{"version":2,"post_id":"1","author_id":"1"}`, `{"version":1,"post_id":"1","author_id":"1","after":"-1"}`,
	} {
		require.ErrorIs(t, handler(ctx, events.Event{Type: timeline.TypeFanOut, Data: []byte(data)}), events.ErrPermanent, data)
	}
	require.NoError(t, handler(ctx, events.Event{Type: "post_liked"}))
}

func TestDrainTakesTurnsAndResumes(t *testing.T) {
	r := crowd(t)
	r.commit(100, 1)
	r.commit(200, 2)
	steps := 0
	r.follows.afterFollowers = func() {
		steps++
		r.cache.down.Store(steps == 4)
	}
	require.ErrorIs(t, r.Drain(ctx), errDown)
	r.cache.down.Store(false)
	require.Equal(t, []int64{2}, r.home(50))
	require.NoError(t, r.Drain(ctx))
	require.Equal(t, []int64{2, 1}, r.home(50))
	require.EqualValues(t, 51, r.Stats().Pushes)
}

func TestRunSurvivesAnOutageAndDrainsOnExit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := crowd(t)
		running, stop := context.WithCancel(ctx)
		done := make(chan error)
		r.cache.down.Store(true)
		r.commit(100, 1)
		go func() { done <- r.Run(running) }()
		time.Sleep(time.Minute)
		r.cache.down.Store(false)
		time.Sleep(time.Minute)
		synctest.Wait()
		require.Equal(t, []int64{1}, r.home(50))

		r.commit(100, 2)
		stop()
		require.NoError(t, <-done)
		require.Equal(t, []int64{2, 1}, r.home(50))
	})
}

func TestRunReportsWhatItCouldNotDeliver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := crowd(t)
		r.cache.down.Store(true)
		for id := range int64(3) {
			r.commit(100, id+1)
		}
		running, stop := context.WithTimeout(ctx, time.Minute)
		defer stop()
		err := r.Run(running)
		require.ErrorIs(t, err, timeline.ErrPending)
		require.ErrorIs(t, err, errDown)
		require.ErrorContains(t, err, "3 posts")
		require.Greater(t, r.Stats().Lag, time.Minute)
	})
}
