package harness

import (
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// maxShrinkTime bounds the search for a smaller failing script.
const maxShrinkTime = 10 * time.Second

// A call is one line of a script, and prints as Go. A script's first call makes the
// implementation, if there is one to make. Any other can be dropped, and any call can be
// replaced by a simpler one, without taking the script outside the contract.
type call[C any] interface {
	fmt.Stringer
	// Simpler returns calls like this one with one argument simplified, simplest first.
	Simpler() []C
}

// A player holds one implementation and its twin. It makes a call on both, and compares.
type player[C any] func(C) error

// randomScripts yields many short scripts and then a few long ones, the same in every run.
func randomScripts[C any](generate func(r *rand.Rand, calls int) []C) iter.Seq[[]C] {
	return func(yield func([]C) bool) {
		r := rand.New(rand.NewPCG(1, 1))
		for calls := 2; calls <= 512; calls *= 2 {
			for range min(max(2048/calls, 8), 100) {
				if !yield(generate(r, calls)) {
					return
				}
			}
		}
	}
}

// checkScripts plays each script on a new player, and reports the first that fails, shrunk.
func checkScripts[C call[C]](scripts iter.Seq[[]C], newPlayer func() player[C]) error {
	for script := range scripts {
		played, err := play(script, newPlayer())
		if err == nil {
			continue
		}
		played, err = shrink(played, err, newPlayer)
		var lines strings.Builder
		for _, c := range played {
			fmt.Fprintf(&lines, "\t%v\n", c)
		}
		return fmt.Errorf("at the last of these calls:\n\n%s\n%w", &lines, err)
	}
	return nil
}

// play returns the calls that it made, up to one that failed.
func play[C any](script []C, p player[C]) (played []C, err error) {
	var begun atomic.Int64 // a call that hangs may still be running when this is read
	err = checkWatchdog.run(1, func(_ int, progress func()) error {
		for _, c := range script {
			begun.Add(1)
			if err := p(c); err != nil {
				return err
			}
			progress()
		}
		return nil
	})
	return script[:begun.Load()], err
}

// shrink returns a failing script from which no call can be dropped, and in which none can
// be simplified. It stops at a hang, since each would cost seconds and leave a goroutine running.
func shrink[C call[C]](script []C, err error, newPlayer func() player[C]) ([]C, error) {
	deadline := time.Now().Add(maxShrinkTime)
	shrunk := true
	// adopt takes candidate as the script if it fails too.
	adopt := func(candidate []C) bool {
		if errors.Is(err, ErrHang) || time.Now().After(deadline) {
			return false
		}
		played, failure := play(candidate, newPlayer())
		if failure != nil {
			script, err, shrunk = played, failure, true
		}
		return failure != nil
	}
	for shrunk {
		shrunk = false
		for size := len(script) / 2; size > 0; size /= 2 {
			for i := 1; i+size <= len(script); {
				if !adopt(slices.Concat(script[:i], script[i+size:])) {
					i += size
				}
			}
		}
		for i := 0; i < len(script); {
			if !slices.ContainsFunc(script[i].Simpler(), func(c C) bool {
				return adopt(slices.Replace(slices.Clone(script), i, i+1, c))
			}) {
				i++
			}
		}
	}
	return script, err
}

// towards returns numbers between n and target: first the target, then halfway, three
// quarters of the way back, and so on up to the neighbour of n.
func towards[N int | int64 | uint64](target, n N) (closer []N) {
	for gap := n - target; gap != 0; gap /= 2 {
		closer = append(closer, n-gap)
	}
	return closer
}

// vary returns a copy of c for each of values, with that value in the given field.
func vary[C, V any](c C, field func(*C) *V, values []V) (varied []C) {
	for _, value := range values {
		*field(&c) = value
		varied = append(varied, c)
	}
	return varied
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// keyText returns key number k. The first few differ only in case, by a suffix, in order, or
// after a long prefix. Scripts hold the number, which is easy to shrink.
func keyText(k int) string {
	const long = "tenant:0123456789abcdef0123456789abcdef:user:"
	awkward := [...]string{"a", "b", "A", "ab", "ba", "গান", long + "1", long + "2"}
	if k < len(awkward) {
		return awkward[k]
	}
	return fmt.Sprint("key:", k)
}
