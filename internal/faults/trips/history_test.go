package trips_test

import (
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/anishathalye/porcupine"
)

// A history records concurrent calls for Porcupine. Its times are ticks of a
// counter, which orders calls exactly on any platform.
type history[In, Out any] struct {
	clock, unknown atomic.Int64

	mu  sync.Mutex
	ops []porcupine.Operation
}

// begin notes that a call starts. Pass its answer to end, or nil if its outcome is
// unknown: it may then take effect at any later time. Leave a failed read unended.
func (h *history[In, Out]) begin(in In) (end func(*Out)) {
	op := porcupine.Operation{Input: in, Call: h.clock.Add(1)}
	return func(out *Out) {
		op.Output, op.Return = out, h.clock.Add(1)
		if out == nil {
			op.Return = math.MaxInt64
			h.unknown.Add(1)
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		h.ops = append(h.ops, op)
	}
}

// linearizable checks that some order of the calls, each at a moment within its
// own span, gets the same answers from a model. Running out of time is a failure.
func linearizable[State, In any, Out comparable](h *history[In, Out], model func(State, In) (State, Out)) error {
	result := porcupine.CheckOperationsTimeout(porcupine.Model{
		Init: func() any { return *new(State) },
		Step: func(state, in, out any) (bool, any) {
			next, want := model(state.(State), in.(In))
			got := out.(*Out)
			return got == nil || *got == want, next
		},
	}, h.ops, time.Minute)
	if result != porcupine.Ok {
		return fmt.Errorf("a history of %d calls, %d of them open, is %s", len(h.ops), h.unknown.Load(), result)
	}
	return nil
}
