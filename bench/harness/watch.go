package harness

import (
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"sync/atomic"
	"time"
)

const (
	watchInterval = 10 * time.Millisecond
	// maxStall is counted in ticks, so a process that was suspended has not hung.
	maxStall = 5 * time.Second
)

var errRunaway = fmt.Errorf("%w: the call keeps taking memory, as endless recursion or an endless loop does", ErrHang)

// A watchdog runs an implementation's code, and turns its panics and hangs into errors.
type watchdog struct {
	// maxGrowth is how many bytes the process may gain while no call returns.
	maxGrowth int64
	// maxTime, if set, bounds the whole of the work.
	maxTime time.Duration
}

var (
	// checkWatchdog stops endless recursion well before Go's fatal limit of a 1 GB stack.
	checkWatchdog  = watchdog{maxGrowth: 200 << 20}
	timingWatchdog = watchdog{maxGrowth: 2 << 30}
	setUpWatchdog  = watchdog{maxGrowth: 2 << 30, maxTime: time.Minute}
)

// run calls work on each of so many goroutines, and returns the first error without waiting
// for the rest. work calls progress after every few calls to the implementation.
func (w watchdog) run(goroutines int, work func(g int, progress func()) error) error {
	// With one counter for all, the race detector would take the goroutines to be synchronised.
	counters := make([]atomic.Int64, goroutines)
	results := make(chan error, goroutines)
	for g := range goroutines {
		go func() {
			err := fmt.Errorf("%w: the call ended its goroutine, as t.Fatal does", ErrPanic)
			defer func() {
				if value := recover(); value != nil {
					err = fmt.Errorf("%w: %v%s", ErrPanic, value, theirFrames(string(debug.Stack())))
				}
				results <- err
			}()
			err = work(g, func() { counters[g].Add(1) })
		}()
	}
	return w.wait(counters, results)
}

// call runs f, which makes a few calls to the implementation. A nil f does nothing.
func (w watchdog) call(f func() error) error {
	if f == nil {
		return nil
	}
	return w.run(1, func(int, func()) error { return f() })
}

func (w watchdog) wait(counters []atomic.Int64, results <-chan error) error {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	var lastProgress, memoryBefore int64
	var elapsed, stalled time.Duration
	for running := len(counters); running > 0; {
		select {
		case err := <-results:
			if err != nil {
				return err
			}
			running--
			continue
		case <-ticker.C:
		}
		var progress int64
		for i := range counters {
			progress += counters[i].Load()
		}
		elapsed += watchInterval
		stalled += watchInterval
		switch {
		case w.maxTime > 0 && elapsed > w.maxTime:
			return fmt.Errorf("%w: not done after %v; -short makes the workloads smaller", ErrHang, w.maxTime)
		case progress != lastProgress:
			lastProgress, stalled = progress, 0
		case stalled == watchInterval:
			memoryBefore = memoryInUse()
		case memoryInUse()-memoryBefore > w.maxGrowth:
			return fmt.Errorf("%w%s", errRunaway, stuckFrames())
		case stalled >= maxStall:
			return fmt.Errorf("%w: no return after %v; look for an endless loop or a lock that is never released%s",
				ErrHang, maxStall, stuckFrames())
		}
	}
	return nil
}

func memoryInUse() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() + samples[1].Value.Uint64())
}

// stuckFrames says where a goroutine that the caller started is in the implementation.
func stuckFrames() string {
	dump := make([]byte, 1<<20)
	stacks := strings.Split(string(dump[:runtime.Stack(dump, true)]), "\n\n")
	self, _, _ := strings.Cut(stacks[0], " [") // such as "goroutine 7"
	for _, stack := range stacks[1:] {
		stack, creator, _ := strings.Cut(stack, "\ncreated by ")
		if strings.HasPrefix(creator, ownFrame) && strings.Contains(creator, " in "+self+"\n") {
			if frames := theirFrames(stack); frames != "" {
				return frames
			}
		}
	}
	return ""
}

// ownFrame starts the name of each function in this package.
var ownFrame = reflect.TypeFor[Impl]().PkgPath() + "."

// theirFrames returns the file and line of a stack trace's innermost few frames, leaving
// out those of the runtime and the harness.
func theirFrames(stack string) string {
	const most = 4
	var frames, function string
	for line := range strings.Lines(stack) {
		place, isPlace := strings.CutPrefix(line, "\t")
		if !isPlace {
			function = line
			continue
		}
		if !isPlumbing(function) && strings.Count(frames, "\n") < most {
			place, _, _ = strings.Cut(strings.TrimSpace(place), " +0x")
			frames += "\n\tat " + place
		}
	}
	return frames
}

func isPlumbing(function string) bool {
	for _, prefix := range []string{ownFrame, "created by ", "panic(", "runtime.", "runtime/", "sync.", "internal/"} {
		if strings.HasPrefix(function, prefix) {
			return true
		}
	}
	return false
}

// share has so many goroutines make n operations between them. step makes goroutine g's
// next count operations. It is called about a thousand times, and so costs nothing beside them.
func (w watchdog) share(goroutines, n int, step func(g, count int) error) error {
	chunk := max(1, n/1000)
	return w.run(goroutines, func(g int, progress func()) error {
		for left := (n + g) / goroutines; left > 0; left -= chunk {
			if err := step(g, min(chunk, left)); err != nil {
				return err
			}
			progress()
		}
		return nil
	})
}
