// Package check holds the checkers of the fault tests. Each is a pure function
// that compares what clients were told with what is there afterwards, and
// returns an error that names the first few differences.
//
// The library and the usual recipes go through the same checkers.
// The recipes must fail them, which shows that a pass means something.
package check
