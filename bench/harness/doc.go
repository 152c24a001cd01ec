// Package harness checks anyone's index, limiter, timeline, counter, base62 codec or key
// server, and times it beside gathuni's. Describe yours as an [Impl], in a test file:
//
//	var impl = harness.ForLimiter("textbook", New)
//
//	func TestLimiter(t *testing.T) {
//		if err := harness.Check(impl); err != nil {
//			t.Fatal(err)
//		}
//	}
//
//	func BenchmarkLimiter(b *testing.B) { harness.Bench(b, impl) }
//
// The contracts are [Index], [Limiter], [Timeline], [Counter], [Base62] and [Keys]. Each
// states all that its check requires, and its For function lists the workloads. The folder
// examples/textbook has a plain implementation of each, and docs/exercises.md the steps.
//
// # Fairness
//
// Every side, gathuni too, passes the same check and runs the same loop over the same
// seeded input, which is computed beforehand. An operation is one interface call, and the
// loop holds no other call, clock or shared write. That call adds the same nanosecond or
// two to each side: differences in time stand, and ratios move a little towards 1.
//
// A contract asks only for what its workloads need. gathuni runs through its public API
// with default settings, and so also does work that is not asked for, such as refusing late
// pings and consulting a context. Only one side is in memory at a time.
//
// # Reading order
//
// impl.go has Check, and bench.go has Bench. script.go replays and shrinks calls,
// concurrent.go makes them from several goroutines, and watch.go catches panics and hangs.
// Each contract has a file with its check, and beside it a file with its workloads.
//
// # Limits
//
// A check samples inputs: passing it proves nothing about the others. It finds a data race
// reliably only under go test -race. Go lets no code recover from a fatal error, such as
// concurrent map writes, or from a panic in a goroutine that the implementation started.
// Those end the process with the runtime's own message.
package harness
