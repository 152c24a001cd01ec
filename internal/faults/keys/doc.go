// Package keys holds fault tests of the library's keys, ids, outbox, timelines and
// counters: processes are killed and stopped, servers crash and fail over, replies are
// lost, the clock jumps and the disk fills.
//
// The tests named TestRecipe put a usual recipe and the library under
// one fault, and require that one checker fails the first and passes the second.
package keys
