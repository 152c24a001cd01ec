package scene

import (
	"context"
	"slices"

	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/examples/internal/must"
)

// A shardedStore is a [counter.Store] of several memory stores, which take adds in turn,
// as the nodes of a cluster might. It pauses a flush before each write.
type shardedStore struct {
	*stage
	shards  []*counter.MemoryStore
	adds    int
	shardOf map[string]int // by the source of a sealed epoch
}

func newShardedStore(st *stage) *shardedStore {
	s := &shardedStore{stage: st, shardOf: map[string]int{}}
	for range st.setting("shards") {
		s.shards = append(s.shards, must.Get(counter.NewMemoryStore(nil)))
	}
	return s
}

func (s *shardedStore) Add(ctx context.Context, key string, delta int64) error {
	shard := s.shards[s.adds%len(s.shards)]
	s.adds++
	return shard.Add(ctx, key, delta)
}

func (s *shardedStore) Read(ctx context.Context, keys []string) (all []counter.Tally, _ error) {
	for _, shard := range s.shards {
		all = append(all, must.Get(shard.Read(ctx, keys))...)
	}
	return all, nil
}

func (s *shardedStore) Seal(ctx context.Context) error {
	s.pause("seal")
	for _, shard := range s.shards {
		must.Do(shard.Seal(ctx))
	}
	s.say(plain, "sealed")
	return nil
}

func (s *shardedStore) Sealed(ctx context.Context) (all []counter.Tally, _ error) {
	for i, shard := range s.shards {
		for _, t := range must.Get(shard.Sealed(ctx)) {
			s.shardOf[t.Epoch.Source] = i
			all = append(all, t)
		}
	}
	return all, nil
}

func (s *shardedStore) Drop(ctx context.Context, epoch counter.Epoch) error {
	i := s.shardOf[epoch.Source]
	if slices.ContainsFunc(must.Get(s.shards[i].Sealed(ctx)), func(t counter.Tally) bool { return t.Counts[post] > 0 }) {
		s.pause("drop")
		s.say(plain, "dropped", i+1)
	}
	return s.shards[i].Drop(ctx, epoch)
}

// A watchedSink pauses a flush before each merge.
type watchedSink struct {
	*counter.MemorySink
	store *shardedStore
}

func (w *watchedSink) Merge(ctx context.Context, t counter.Tally) error {
	if t.Counts[post] == 0 {
		return w.MemorySink.Merge(ctx, t)
	}
	w.store.pause("merge")
	before, shard := w.total(), w.store.shardOf[t.Epoch.Source]+1
	err := w.MemorySink.Merge(ctx, t)
	if gain := w.total() - before; gain > 0 {
		w.store.say(plain, "merged", shard, t.Epoch.Seq, gain)
	} else {
		w.store.say(good, "mergedAgain", shard, t.Epoch.Seq)
	}
	return err
}

func (w *watchedSink) total() int64 {
	totals, _, err := w.Read(w.store.ctx, []string{post}, nil)
	must.Do(err)
	return totals[0]
}

// latest returns the epoch that the sink remembers of a source, or nil.
func (w *watchedSink) latest(source string) *epochView {
	_, tallies, err := w.Read(w.store.ctx, []string{post}, []string{source})
	must.Do(err)
	if len(tallies) == 0 {
		return nil
	}
	return viewOfEpoch(tallies[0])
}

// naiveStores are the shards and the database of the obvious designs. They pause a flush
// before each command.
type naiveStores struct {
	*stage
	shards   []int64
	database int64
	adds     int
	held     int64 // what the flusher read last
}

func (p *naiveStores) increment() {
	p.shards[p.adds%len(p.shards)]++
	p.adds++
}

func (p *naiveStores) read(shard int) int64 {
	p.held = 0
	p.pause("read")
	p.held = p.shards[shard]
	p.say(plain, "read", shard+1, p.held)
	return p.held
}

func (p *naiveStores) addToDatabase(n int64) {
	p.pause("add")
	p.database += n
	p.say(plain, "added", n)
}

func (p *naiveStores) subtract(shard int, n int64) {
	p.pause("clear")
	p.shards[shard] -= n
	p.say(plain, "cleared", shard+1, n)
}
