// Package bounds helps a test to try a stated bound on a size, count or duration, at
// its edge and far past it.
package bounds

import (
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	// memoryBytes is all that the test process may use.
	memoryBytes = 1 << 30
	// refusalBytes is the most that one refusal may allocate.
	refusalBytes = 256 << 10
	// messageBytes is the longest that its message may be.
	messageBytes = 400
)

var text = strings.Repeat("1", 16<<20)

// Main is the body of a TestMain. It caps the process's memory, runs the tests and exits.
func Main(m *testing.M) {
	debug.SetMemoryLimit(memoryBytes / 2)
	if err := capMemory(); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// Try requires that call accepts most, and refuses each of over with want, a short
// message and next to no allocation. Its test must not run in parallel.
func Try[T any](t *testing.T, name string, want error, call func(T) error, most T, over ...T) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		require.NoError(t, call(most), "at the bound")
		for _, v := range over {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			err := call(v)
			runtime.ReadMemStats(&after)
			require.Error(t, err)
			require.Less(t, len(err.Error()), messageBytes, "the message repeats the input: %.200s", err)
			require.ErrorIs(t, err, want)
			require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(refusalBytes), "bytes allocated for: %v", err)
		}
	})
}

// Number is [Try] for a bound on a number: at it, just over, and at far.
func Number[T ~int | ~int64 | ~float64](t *testing.T, name string, want error, most, far T, call func(T) error) {
	t.Helper()
	Try(t, name, want, call, most, most+1, far)
}

// Text is [Try] for a bound on a text's bytes: at it, just over, and at 16 MiB.
func Text(t *testing.T, name string, want error, most int, call func(string) error) {
	t.Helper()
	Try(t, name, want, call, text[:most], text[:most+1], text)
}

// List is [Try] for a bound on a list's length: at it, just over, and at far.
func List[T any](t *testing.T, name string, want error, most, far int, item func(i int) T, call func([]T) error) {
	t.Helper()
	list := make([]T, far)
	for i := range list {
		list[i] = item(i)
	}
	Try(t, name, want, call, list[:most], list[:most+1], list)
}

// Err returns the error of a call that also has a result.
func Err[T any](_ T, err error) error { return err }
