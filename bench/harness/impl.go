package harness

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The ways in which [Check] fails.
var (
	// ErrWrong reports an answer that breaks the contract.
	ErrWrong = errors.New("wrong answer")
	// ErrPanic reports that the implementation panicked.
	ErrPanic = errors.New("panic")
	// ErrHang reports a call that did not return within five seconds.
	ErrHang = errors.New("hang")
	// ErrInvalid reports an [Impl] that is badly described.
	ErrInvalid = errors.New("invalid argument")
)

// An Impl is a named implementation of one contract. Make one with [ForIndex],
// [ForLimiter], [ForTimeline], [ForCounter], [ForBase62] or [ForKeys]. The name is made of
// letters, digits, '.', '_' and '-', and appears in benchmarks' names as impl=NAME.
type Impl struct {
	name      string
	contract  string
	checks    []func() error
	workloads []benchmark
	gathuni   func() Impl // the library's implementation of the same contract
}

const gathuniName = "gathuni"

var namePattern = regexp.MustCompile(`^[\pL\pM\pN._-]+$`)

// Only returns impl with just those workloads whose names contain one of parts, such as
// "work=move" or "goroutines=1". It is still checked in full.
func (impl Impl) Only(parts ...string) Impl {
	impl.workloads = slices.DeleteFunc(slices.Clone(impl.workloads), func(w benchmark) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(w.name, part) })
	})
	return impl
}

// Check returns nil if impl keeps its contract. It replays seeded sequences of calls,
// shortest first, against a slow and obvious twin, and then calls from several goroutines
// where the contract allows that. It takes well under a second.
//
// After a wrong answer or a panic, Check drops calls and simplifies arguments for as long as
// the failure remains, and the error lists what is left. After a hang it lists the calls so
// far, and the stuck goroutine stays behind. If that goroutine keeps taking memory, as
// endless recursion does, the process cannot go on, and Check panics with the same text.
func Check(impl Impl) error {
	if impl.checks == nil {
		return fmt.Errorf("harness: %w: make the Impl with a function such as ForIndex", ErrInvalid)
	}
	if !namePattern.MatchString(impl.name) {
		return fmt.Errorf("harness: %w: name %q is not letters, digits, '.', '_' and '-'", ErrInvalid, impl.name)
	}
	for _, check := range impl.checks {
		if err := check(); err != nil {
			return impl.failure(err)
		}
	}
	return nil
}

// failure names impl in err, and panics if the process is about to run out of memory.
func (impl Impl) failure(err error) error {
	err = fmt.Errorf("harness: %s fails the %s contract %w", impl.name, impl.contract, err)
	if errors.Is(err, errRunaway) {
		panic(err)
	}
	return err
}

// during says what the implementation was doing when err happened, if it did.
func during(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s:\n\n%w", fmt.Sprintf(format, args...), err)
}

func wrongf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrWrong, fmt.Sprintf(format, args...))
}

// requestContext is what gathuni's side passes. It can be cancelled, as a request's can,
// since that makes it dearer to consult than the background context.
var requestContext, _ = context.WithCancel(context.Background()) //nolint:govet // it lasts as long as the process

// must is for gathuni's side and for seeded input, where an error is a bug.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
