package scene

import (
	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/examples/internal/must"
)

// The choices of the control "flush".
const (
	sealMergeDrop = iota
	addThenClear
	clearThenAdd
)

var countersScene = Scene{
	Name:     "counters",
	Controls: []Control{choice("flush", 3), slider("shards", 2, 4, 1, 3), slider("crashAfter", 1, 11, 1, 2)},
	start:    startCounters,
}

const post = "post:102"

type counters struct {
	*stage
	// The real design: shards, such as Redis nodes, and a database. Both outlive a flusher.
	store *shardedStore
	sink  *watchedSink
	views *counter.Sharded
	// The obvious designs keep plain numbers.
	naive *naiveStores

	flusher           *process
	happened          int64 // the true number of views
	writes            int   // steps that flushers have taken
	crashed, finished bool
}

func startCounters(st *stage) model {
	s := &counters{stage: st, store: newShardedStore(st), naive: &naiveStores{stage: st, shards: make([]int64, st.setting("shards"))}}
	s.sink = &watchedSink{MemorySink: counter.NewMemorySink(), store: s.store}
	s.boot()
	s.say(plain, "start", s.setting("shards"))
	return s
}

// boot starts a process. It remembers nothing: all that
// matters is in the shards and the database.
func (s *counters) boot() {
	s.show()
	s.views = must.Get(counter.New(s.sink,
		&counter.Options{Store: s.store}))
}

// count adds a view to one shard, so that no shard and no
// database row takes all of a popular post's writes.
func (s *counters) count() {
	s.show()
	if s.setting("flush") == sealMergeDrop {
		must.Do(s.views.Add(s.ctx, post, 1))
	} else {
		s.naive.increment()
	}
}

// flushEpochs is the real flush, paused before each write:
//
//   - Seal gives each shard's count a name, its epoch.
//   - Merge takes only what is new for that epoch.
//   - Drop forgets the epoch, once it is merged.
//
// Each is safe to repeat, so a crash may come anywhere.
func (s *counters) flushEpochs() {
	s.show()
	must.Do(s.views.Flush(s.ctx))
}

// addThenClear counts twice if it dies before it clears.
func (s *counters) addThenClear() {
	s.show()
	for shard := range s.naive.shards {
		n := s.naive.read(shard)
		s.naive.addToDatabase(n)
		s.naive.subtract(shard, n)
	}
}

// clearThenAdd loses the count if it dies holding it.
func (s *counters) clearThenAdd() {
	s.show()
	for shard := range s.naive.shards {
		n := s.naive.read(shard)
		s.naive.subtract(shard, n)
		s.naive.addToDatabase(n)
	}
}

func (s *counters) story() []beat {
	advance := Action{Do: "advance"}
	return []beat{
		once("views", 12),
		{advance, func() bool { return !s.finished && s.writes < s.setting("crashAfter") }},
		once("crash", 0), once("views", 6),
		{advance, func() bool { return !s.finished }},
	}
}

func (s *counters) handlers() map[string]handler {
	return map[string]handler{"views": {12, s.onViews}, "advance": {do: s.onAdvance}, "crash": {do: s.onCrash}}
}

func (s *counters) onViews(a Action) {
	for range a.N {
		s.count()
	}
	s.happened += a.N
	s.finished = false
	s.say(plain, "views", a.N)
}

func (s *counters) onAdvance(Action) {
	if !s.flusher.running() {
		flushes := [...]func(){sealMergeDrop: s.flushEpochs, addThenClear: s.addThenClear, clearThenAdd: s.clearThenAdd}
		s.flusher = s.spawn(flushes[s.setting("flush")])
	}
	s.flusher.resume()
	s.writes++
	s.crashed, s.finished = false, !s.flusher.running()
	if !s.finished {
		return
	}
	switch off := s.describe().Reported - s.happened; {
	case off > 0:
		s.say(bad, "doubled", off)
	case off < 0:
		s.say(bad, "lost", -off)
	default:
		s.say(good, "exact", s.happened)
	}
}

func (s *counters) onCrash(Action) {
	if s.flusher.running() {
		s.say(bad, "crash", word{s.flusher.next})
		s.flusher.kill()
	} else {
		s.say(plain, "idleCrash")
	}
	s.crashed = true
	s.boot()
}

type countersView struct {
	Shards []shardView
	// Next is the flusher's next step, if it is running, and Held a count in its memory.
	Next    string
	Held    int64
	Crashed bool
	// Reported is what a reader of the counter is told.
	Stored, Reported, Happened int64
}

type shardView struct {
	Open int64
	// Sealed is the shard's sealed epoch, and Merged the database's record of its latest.
	Sealed, Merged *epochView
}

type epochView struct{ Seq, Count int64 }

func (s *counters) view() any { return s.describe() }

func (s *counters) describe() countersView {
	v := countersView{Crashed: s.crashed, Happened: s.happened}
	if s.flusher.running() {
		v.Next, v.Held = s.flusher.next, s.naive.held
	}
	if s.setting("flush") != sealMergeDrop {
		v.Stored, v.Reported = s.naive.database, s.naive.database
		for _, n := range s.naive.shards {
			v.Shards = append(v.Shards, shardView{Open: n})
			v.Reported += n
		}
		return v
	}
	v.Reported, v.Stored = must.Get(s.views.Count(s.ctx, post)), s.sink.total()
	for _, shard := range s.store.shards {
		var view shardView
		for _, t := range must.Get(shard.Read(s.ctx, []string{post})) {
			view.Open += t.Counts[post]
			view.Merged = s.sink.latest(t.Epoch.Source)
		}
		for _, t := range must.Get(shard.Sealed(s.ctx)) {
			view.Sealed = viewOfEpoch(t)
			view.Open -= t.Counts[post]
		}
		v.Shards = append(v.Shards, view)
	}
	return v
}

// viewOfEpoch returns nil for an empty epoch, which the scene passes over.
func viewOfEpoch(t counter.Tally) *epochView {
	if t.Counts[post] == 0 {
		return nil
	}
	return &epochView{t.Epoch.Seq, t.Counts[post]}
}
