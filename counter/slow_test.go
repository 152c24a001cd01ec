package counter_test

import (
	"context"
	"errors"
	"maps"
	"strconv"

	"github.com/gathuni/gathuni/counter"
)

// slowStore is a shared store as the contract describes it: three separate sources
// that can be lost or restored. It is not safe for concurrent use.
type slowStore struct {
	shards [3]slowShard
	clock  int64 // like a server's clock, it survives a restore
	next   int
}

type slowShard struct{ open, sealed counter.Tally }

func (s *slowStore) epoch(source string) counter.Tally {
	s.clock++
	if source == "" {
		source = strconv.FormatInt(s.clock, 10)
	}
	epoch := counter.Epoch{Source: source, Seq: s.clock}
	return counter.Tally{Epoch: epoch, Counts: map[string]int64{}, Subtracted: map[string]int64{}}
}

func (s *slowStore) snapshot() [3]slowShard { return cloneShards(s.shards) }

func cloneShards(shards [3]slowShard) [3]slowShard {
	for i := range shards {
		shards[i].open.Counts = maps.Clone(shards[i].open.Counts)
		shards[i].open.Subtracted = maps.Clone(shards[i].open.Subtracted)
	}
	return shards
}

func (s *slowStore) Add(_ context.Context, key string, delta int64) error {
	s.next++
	shard := &s.shards[s.next%len(s.shards)]
	if shard.open.Counts == nil {
		shard.open = s.epoch(shard.open.Epoch.Source)
	}
	shard.open.Counts[key] += max(delta, 0)
	shard.open.Subtracted[key] += max(-delta, 0)
	return nil
}

func (s *slowStore) Read(ctx context.Context, _ []string) ([]counter.Tally, error) {
	all, err := s.Sealed(ctx)
	for _, shard := range s.snapshot() {
		if shard.open.Counts != nil {
			all = append(all, shard.open)
		}
	}
	return all, err
}

func (s *slowStore) Seal(context.Context) error {
	for i, shard := range s.shards {
		if shard.sealed.Counts == nil && len(shard.open.Counts) > 0 {
			s.shards[i] = slowShard{open: counter.Tally{Epoch: shard.open.Epoch}, sealed: shard.open}
		}
	}
	return nil
}

func (s *slowStore) Sealed(context.Context) (all []counter.Tally, _ error) {
	for _, shard := range s.shards {
		if shard.sealed.Counts != nil {
			all = append(all, shard.sealed)
		}
	}
	return all, nil
}

func (s *slowStore) Drop(_ context.Context, epoch counter.Epoch) error {
	for i, shard := range s.shards {
		if shard.sealed.Epoch == epoch {
			s.shards[i].sealed = counter.Tally{}
		}
	}
	return nil
}

var errFault = errors.New("injected fault")

// A fault runs in place of the named call, and decides whether and how often to make it.
type fault func(op string, call func() error) error

func healthy(_ string, call func() error) error { return call() }

func failBefore(at string) fault {
	return func(op string, call func() error) error {
		if op == at {
			return errFault
		}
		return call()
	}
}

func loseReply(at string) fault {
	return func(op string, call func() error) error {
		if err := call(); op != at {
			return err
		}
		return errFault
	}
}

// chaos fails, loses the reply of, or resends three calls in ten.
func chaos(roll func(n int) int) fault {
	return func(_ string, call func() error) error {
		switch roll(10) {
		case 7:
			return errFault
		case 8:
			return errors.Join(call(), errFault)
		case 9:
			return errors.Join(call(), call())
		}
		return call()
	}
}

type faultyStore struct {
	counter.Store
	fault *fault
}

func (s faultyStore) Seal(ctx context.Context) error {
	return (*s.fault)("seal", func() error { return s.Store.Seal(ctx) })
}

func (s faultyStore) Sealed(ctx context.Context) (sealed []counter.Tally, err error) {
	err = (*s.fault)("sealed", func() error { sealed, err = s.Store.Sealed(ctx); return err })
	return sealed, err
}

func (s faultyStore) Drop(ctx context.Context, e counter.Epoch) error {
	return (*s.fault)("drop", func() error { return s.Store.Drop(ctx, e) })
}

type faultySink struct {
	counter.Sink
	fault *fault
}

func (s faultySink) Merge(ctx context.Context, t counter.Tally) error {
	return (*s.fault)("merge", func() error { return s.Sink.Merge(ctx, t) })
}
