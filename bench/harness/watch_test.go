package harness_test

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/bench/harness"
)

// A trap is a right codec that calls spring before it appends a number from 1,000 up.
type trap struct {
	codec
	spring func()
}

func (c trap) Append(dst []byte, n uint64) []byte {
	if n >= 1000 {
		c.spring()
	}
	return c.codec.Append(dst, n)
}

func trapped(spring func()) harness.Impl { return harness.ForBase62("mine", trap{spring: spring}, nil) }

func TestPanicGivesTheSmallestInputAndTheLine(t *testing.T) {
	err := harness.Check(listWith("reads past the end"))
	require.ErrorIs(t, err, harness.ErrPanic)
	assert.Equal(t, []string{"New(1)", "Before(nil, 0, 1)"}, calls(err))
	assert.Regexp(t, `panic: runtime error: slice bounds out of range .*\n\tat .*timeline_test.go:\d+$`, err.Error())
}

func TestEndingTheGoroutineIsReported(t *testing.T) {
	err := harness.Check(trapped(runtime.Goexit))
	require.ErrorIs(t, err, harness.ErrPanic)
	assert.Equal(t, []string{"Append(nil, 1000)"}, calls(err))
}

func TestHangGivesTheCallAndTheLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		err := harness.Check(trapped(func() { <-release }))
		require.ErrorIs(t, err, harness.ErrHang)
		assert.Equal(t, []string{"Append(nil, 1023)"}, calls(err), "the first call that hung, as it was")
		assert.Regexp(t, `no return after 5s.*\n\tat .*watch_test.go:\d+`, err.Error())
	})
}

func TestRunawayMemoryPanicsWithTheCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		defer func() {
			err, _ := recover().(error)
			require.ErrorIs(t, err, harness.ErrHang)
			assert.Regexp(t, `(?s)Append\(nil, 1023\).*keeps taking memory.*watch_test.go:\d+`, err.Error())
		}()
		runtime.GC() // or freeing other tests' garbage would offset the growth
		_ = harness.Check(trapped(func() {
			time.Sleep(time.Second)
			taken := make([]byte, 300<<20) // and never touched
			<-release
			runtime.KeepAlive(taken)
		}))
	})
}
