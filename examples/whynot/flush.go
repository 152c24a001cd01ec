package main

import (
	"context"
	"errors"

	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/examples/internal/must"
)

const views = 100

// A network loses the first reply. The database has done the write, but the
// flusher cannot know that, so it has to try again.
type network struct{ writes int }

func (n *network) reply() error {
	if n.writes++; n.writes == 1 {
		return errors.New("connection reset")
	}
	return nil
}

// flushByAdding adds the live count to the stored one, and then clears it.
func flushByAdding(_ context.Context, say say) {
	var net network
	live, stored := views, 0
	for live > 0 {
		stored += live // UPDATE posts SET views = views + 100
		if net.reply() == nil {
			live = 0
		}
	}
	say("after a lost reply and a retry, %d views are stored as %d", views, stored)
}

// flushByMerging sends the running total of a named epoch. The sink remembers
// what it has taken from that epoch, so a repeat adds nothing.
func flushByMerging(ctx context.Context, say say) {
	sink := &remoteSink{Sink: counter.NewMemorySink()}
	live := must.Get(counter.New(sink, nil))
	must.Do(live.Add(ctx, "post:102", views))
	if err := live.Flush(ctx); err != nil {
		must.Do(live.Flush(ctx))
	}
	stored, _, err := sink.Read(ctx, []string{"post:102"}, nil)
	must.Do(err)
	say("after a lost reply and a retry, %d views are stored as %d", views, stored[0])
}

// A remoteSink is a sink at the far end of the same network.
type remoteSink struct {
	counter.Sink
	network
}

func (s *remoteSink) Merge(ctx context.Context, t counter.Tally) error {
	return errors.Join(s.Sink.Merge(ctx, t), s.reply())
}
