package storetest

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

// Leases checks an implementation of [dispatch.Leases].
func Leases(t *testing.T, open func(t *testing.T) dispatch.Leases) {
	run := func(name string, test func(leaseCase)) {
		t.Run(name, func(t *testing.T) { test(leaseCase{t, open(t)}) })
	}
	run("one holder", leaseCase.oneHolder)
	run("a late release spares the next holder", leaseCase.lateRelease)
	run("repeating does not extend", leaseCase.noExtension)
	run("a late acquire takes nothing", leaseCase.lateAcquire)
	run("tokens are exact", leaseCase.exactTokens)
	run("racing holders", leaseCase.race)
	run("bad input", leaseCase.badInput)
}

type leaseCase struct {
	t      *testing.T
	leases dispatch.Leases
}

func (c leaseCase) acquire(token string, ttl time.Duration, want bool) {
	c.t.Helper()
	call(c.leases.Acquire(c.t.Context(), pastFloat, token, ttl)).is(c.t, want)
}

func (c leaseCase) release(token string) {
	c.t.Helper()
	require.NoError(c.t, c.leases.Release(c.t.Context(), pastFloat, token))
}

func (c leaseCase) oneHolder() {
	c.acquire("a", dispatch.MaxLease, true)
	c.acquire("a", time.Hour, true)
	c.acquire("b", time.Hour, false)
	call(c.leases.Acquire(c.t.Context(), pastFloat-1, "b", time.Hour)).is(c.t, true)
	c.release("a")
	c.release("a")
	c.acquire("b", time.Hour, true)
}

func (c leaseCase) lateRelease() {
	c.acquire("a", time.Nanosecond, true)
	time.Sleep(20 * time.Millisecond)
	c.acquire("b", time.Hour, true)
	c.release("a")
	c.acquire("c", time.Hour, false)
	c.acquire("b", time.Hour, true)
}

func (c leaseCase) noExtension() {
	c.acquire("a", 50*time.Millisecond, true)
	for i := 0; call(c.leases.Acquire(c.t.Context(), pastFloat, "a", time.Hour)).ok(c.t); i++ {
		require.Less(c.t, i, 200, "the lease never ends")
		time.Sleep(10 * time.Millisecond)
	}
	c.acquire("b", time.Hour, true)
}

func (c leaseCase) lateAcquire() {
	c.release("early")
	for i := range dispatch.MaxTokens - 1 {
		c.acquire(strconv.Itoa(i), time.Hour, true)
		c.release(strconv.Itoa(i))
	}
	c.acquire("early", time.Hour, false)
	for i := range dispatch.MaxTokens - 1 {
		c.acquire(strconv.Itoa(i), time.Hour, false)
	}
	c.acquire("new", time.Hour, true)
}

func (c leaseCase) exactTokens() {
	tokens := append([]string{"\x00", "\xff", strings.Repeat("t", dispatch.MaxTokenBytes)}, awkwardKeys...)
	for i, token := range tokens {
		c.acquire(token, time.Hour, true)
		for _, other := range tokens[i+1:] {
			c.acquire(other, time.Hour, false)
		}
		c.release(token)
	}
}

func (c leaseCase) race() {
	var holders atomic.Int64
	ctx := c.t.Context()
	eightWorkers(c.t, func(worker int) error {
		for attempt, wins := 0, 0; wins < 5; attempt++ {
			token := fmt.Sprint(worker, attempt)
			held, err := c.leases.Acquire(ctx, pastFloat, token, time.Hour)
			if err != nil {
				return err
			}
			if held {
				wins++
				if n := holders.Add(1); n > 1 {
					c.t.Errorf("%d holders at once", n)
				}
				time.Sleep(time.Millisecond)
				holders.Add(-1)
			}
			if err := c.leases.Release(ctx, pastFloat, token); err != nil {
				return err
			}
			time.Sleep(time.Millisecond)
		}
		return nil
	})
}

func (c leaseCase) badInput() {
	t, ctx := c.t, c.t.Context()
	for id, token := range map[int64]string{0: "a", -1: "a", 1: "", 2: strings.Repeat("t", dispatch.MaxTokenBytes+1)} {
		call(c.leases.Acquire(ctx, id, token, time.Hour)).fails(t, dispatch.ErrInvalid)
		require.ErrorIs(t, c.leases.Release(ctx, id, token), dispatch.ErrInvalid)
	}
	for _, ttl := range []time.Duration{-1, 0, dispatch.MaxLease + 1} {
		call(c.leases.Acquire(ctx, pastFloat, "a", ttl)).fails(t, dispatch.ErrInvalid)
	}
	// A bad argument is reported ahead of an ended context.
	call(c.leases.Acquire(endedContext(t), 0, "a", time.Hour)).fails(t, dispatch.ErrInvalid)
	require.ErrorIs(t, c.leases.Release(endedContext(t), 0, "a"), dispatch.ErrInvalid)
	call(c.leases.Acquire(expiredContext(t), pastFloat, "a", time.Hour)).fails(t, context.DeadlineExceeded)
	require.ErrorIs(t, c.leases.Release(expiredContext(t), pastFloat, "b"), context.DeadlineExceeded)
	call(c.leases.Acquire(endedContext(t), pastFloat, "a", time.Hour)).fails(t, context.Canceled)
	require.ErrorIs(t, c.leases.Release(endedContext(t), pastFloat, "b"), context.Canceled)
	c.acquire("b", time.Hour, true)
}
