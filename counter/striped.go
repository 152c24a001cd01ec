package counter

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
)

// Cores that write to one cache line slow each other down. So a counter starts as one
// word, and when a compare-and-swap on it fails, which shows contention, it spreads
// over stripes on separate lines. Each core then keeps to one stripe, and picks
// another at random whenever it meets contention again. The value is the sum of them all.

// A stripe fills 128 bytes: one cache line on Apple silicon, and the pair of lines
// that x86 fetches together.
type stripe struct {
	atomic.Int64
	_ [120]byte
}

// A stripeHint is a core's choice of stripe. Go does not say which core is running,
// but a sync.Pool hands each processor back what it last put in.
type stripeHint struct {
	random uint32
	_      [124]byte // as in a stripe
}

var stripeHints = sync.Pool{New: func() any { return &stripeHint{random: rand.Uint32()} }}

// pick treats the random number as a fraction of 2^32, and takes that fraction of the
// number of stripes. The multiplication is cheaper than a remainder.
func (h *stripeHint) pick(stripes []stripe) *stripe {
	index := (uint64(h.random) * uint64(len(stripes))) >> 32
	return &stripes[index]
}

// Striped is an int64 that many goroutines can add to without slowing each other.
// It wraps round as an int64 does. The zero value is ready to use, and must not be
// copied after that.
type Striped struct {
	base    atomic.Int64
	stripes atomic.Pointer[[]stripe]
}

// Inc adds one.
func (c *Striped) Inc() { c.Add(1) }

// Add adds delta, which may be negative.
func (c *Striped) Add(delta int64) {
	stripes := c.stripes.Load()
	if stripes == nil {
		n := c.base.Load()
		if c.base.CompareAndSwap(n, n+delta) {
			return
		}
		fresh := make([]stripe, 2*runtime.GOMAXPROCS(0))
		c.stripes.CompareAndSwap(nil, &fresh)
		stripes = c.stripes.Load()
	}
	hint := stripeHints.Get().(*stripeHint)
	for {
		s := hint.pick(*stripes)
		n := s.Load()
		if s.CompareAndSwap(n, n+delta) {
			break
		}
		hint.random = rand.Uint32()
	}
	stripeHints.Put(hint)
}

// Value returns the sum of every add that has returned, and perhaps of some that
// are in flight.
func (c *Striped) Value() int64 { return c.sum((*atomic.Int64).Load) }

// Reset returns the value and takes it off the counter. A concurrent add is either
// in the result or left for the next one.
func (c *Striped) Reset() int64 {
	return c.sum(func(word *atomic.Int64) int64 { return word.Swap(0) })
}

func (c *Striped) sum(read func(*atomic.Int64) int64) int64 {
	n := read(&c.base)
	if stripes := c.stripes.Load(); stripes != nil {
		for i := range *stripes {
			n += read(&(*stripes)[i].Int64)
		}
	}
	return n
}
