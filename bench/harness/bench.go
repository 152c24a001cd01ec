package harness

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
)

// Bench checks each of impls, which share one contract, and then times them beside gathuni
// on that contract's workloads. If a check fails, so does b, and nothing is timed. Answers
// are checked again after each timed run, and a wrong one ends the benchmark without that time.
//
// The benchmarks have names such as work=move/city=dhaka/goroutines=2/impl=NAME, which
// "benchstat -col /impl" sets side by side. With two goroutines, ns/op is the wall time over
// the operations of both. A workload named work=memory reports live bytes, as B/item.
// With -short the large workloads have about a fiftieth of their items. Filling one may take
// a minute at most.
func Bench(b *testing.B, impls ...Impl) {
	b.Helper()
	ours, err := checkAll(impls)
	if err != nil {
		b.Fatal(err)
	}
	for _, w := range ours.workloads {
		if !slices.ContainsFunc(impls, func(impl Impl) bool { return impl.find(w.name) >= 0 }) {
			continue
		}
		for _, impl := range append([]Impl{ours}, impls...) {
			if i := impl.find(w.name); i >= 0 {
				impl.run(b, impl.workloads[i])
			}
		}
	}
}

// checkAll checks impls and gathuni's implementation of their contract, which it returns.
func checkAll(impls []Impl) (ours Impl, err error) {
	if len(impls) == 0 {
		return ours, fmt.Errorf("harness: %w: there is no Impl to time", ErrInvalid)
	}
	taken := map[string]bool{gathuniName: true}
	for _, impl := range impls {
		if err := Check(impl); err != nil {
			return ours, err
		}
		switch {
		case taken[impl.name]:
			return ours, fmt.Errorf("harness: %w: the name %s is taken", ErrInvalid, impl.name)
		case impl.contract != impls[0].contract:
			return ours, fmt.Errorf("harness: %w: %s and %s have different contracts", ErrInvalid, impls[0].name, impl.name)
		case len(impl.workloads) == 0:
			return ours, fmt.Errorf("harness: %w: Only has left %s no workload", ErrInvalid, impl.name)
		}
		taken[impl.name] = true
	}
	ours = impls[0].gathuni()
	return ours, Check(ours)
}

func (impl Impl) find(name string) int {
	return slices.IndexFunc(impl.workloads, func(w benchmark) bool { return w.name == name })
}

func (impl Impl) run(b *testing.B, w benchmark) {
	b.Helper()
	measure := w.start()
	var err error
	b.Run(w.name+"/impl="+impl.name, func(b *testing.B) {
		if err != nil {
			b.FailNow() // an earlier run of -count has said why
		}
		if err = measure(b); err != nil {
			b.Fatal(impl.failure(during(err, "in %s", w.name)))
		}
	})
	if err != nil {
		b.FailNow() // a goroutine that was left behind would spoil the other times
	}
}

// A benchmark is one workload on one implementation.
type benchmark struct {
	name string
	// start returns the function to call for each b.N. What it fills is garbage once it is.
	start func() (measure func(*testing.B) error)
}

// A job is an implementation that has been filled for timing.
type job struct {
	// step makes goroutine g's next count operations, in a loop with nothing else in it.
	step func(g, count int) error
	// verify, if set, checks the state that the steps have left.
	verify func() error
	// singleUse asks for a new job for each b.N, where the steps use something up.
	singleUse bool
}

// A setUp makes a job for so many goroutines. It calls progress as it fills.
type setUp func(goroutines int, progress func()) (job, error)

// timed returns a benchmark of the job for each number of goroutines.
func timed(name string, prepare setUp, goroutines ...int) (all []benchmark) {
	for _, n := range goroutines {
		all = append(all, benchmark{
			name:  fmt.Sprintf("%s/goroutines=%d", name, n),
			start: func() func(*testing.B) error { return (&timer{prepare: prepare, goroutines: n}).measure },
		})
	}
	return all
}

// A timer keeps its job from one b.N to the next, since filling may take longer than timing.
type timer struct {
	prepare    setUp
	goroutines int
	job        job
}

func (t *timer) measure(b *testing.B) error {
	if t.job.step == nil || t.job.singleUse {
		err := setUpWatchdog.run(1, func(_ int, progress func()) (err error) {
			t.job, err = t.prepare(t.goroutines, progress)
			return err
		})
		if err != nil {
			return err
		}
		runtime.GC()
	}
	b.ReportAllocs()
	b.ResetTimer()
	err := timingWatchdog.share(t.goroutines, b.N, t.job.step)
	b.StopTimer()
	if err != nil {
		return err
	}
	return timingWatchdog.call(t.job.verify)
}

// memory returns a benchmark of the live heap that fill's result takes for each of its
// items, less so many bytes an item.
func memory[T any](less int, fill func(progress func()) (kept T, items int, err error)) []benchmark {
	var perItem float64
	measure := func(b *testing.B) error {
		if b.N == 1 { // each sample starts there, and a larger b.N would change nothing
			var kept T
			var items int
			before := liveHeap()
			err := setUpWatchdog.run(1, func(_ int, progress func()) (err error) {
				kept, items, err = fill(progress)
				return err
			})
			if err != nil {
				return err
			}
			perItem = (liveHeap()-before)/float64(items) - float64(less)
			runtime.KeepAlive(kept)
		}
		b.ReportMetric(perItem, "B/item")
		b.ReportMetric(0, "ns/op") // leaves the time out
		return nil
	}
	return []benchmark{{name: "work=memory", start: func() func(*testing.B) error { return measure }}}
}

func liveHeap() float64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties every sync.Pool
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc)
}

// size returns n, or short under -short.
func size(n, short int) int {
	if testing.Short() {
		return short
	}
	return n
}
