package harness

import (
	"math/rand/v2"
	"slices"
	"strconv"
)

// hotBudget outlasts the largest b.N.
const hotBudget = 2_000_000_000

func limiterWorkloads(open openLimiter) []benchmark {
	return slices.Concat(
		timed("work=million-keys", manyKeys(open), 1, 2),
		timed("work=hot-admitted", hotKey(open, hotBudget, true), 1, 2),
		timed("work=hot-denied", hotKey(open, 1, false), 1, 2),
		memory(len(userKey(0)), func(progress func()) (Limiter, int, error) {
			limiter, keys := open(100, year), size(1_000_000, 20_000)
			return limiter, keys, admitEach(limiter, keys, progress)
		}),
	)
}

// userKey returns a new string each time, since a request's key is never the very one that
// was stored.
func userKey(i int) string { return "user:" + strconv.Itoa(10_000_000+i) }

func admitEach(limiter Limiter, keys int, progress func()) error {
	for i := range keys {
		if !limiter.Allow(userKey(i)) {
			return wrongf("a new key was denied, after %d others", i)
		}
		progress()
	}
	return nil
}

func manyKeys(open openLimiter) setUp {
	return func(goroutines int, progress func()) (job, error) {
		keys := make([]string, size(1_000_000, 20_000))
		for i, k := range rand.New(rand.NewPCG(1, 429)).Perm(len(keys)) {
			keys[i] = userKey(k)
		}
		next := make([]int, goroutines)
		for g := range next {
			next[g] = g * len(keys) / goroutines
		}
		limiter := open(100_000, year)
		return job{step: func(g, count int) error {
			i := next[g]
			for range count {
				if !limiter.Allow(keys[i]) {
					return wrongf("a request within its key's budget was denied")
				}
				if i++; i == len(keys) {
					i = 0
				}
			}
			next[g] = i
			return nil
		}}, admitEach(limiter, len(keys), progress)
	}
}

func hotKey(open openLimiter, budget int, want bool) setUp {
	return func(_ int, progress func()) (job, error) {
		limiter, key := open(budget, year), userKey(0)
		return job{singleUse: true, step: func(_, count int) error {
			for range count {
				if limiter.Allow(key) != want {
					return wrongf("with a count of %d, a repeated Allow(%q) gave %v", budget, key, !want)
				}
			}
			return nil
		}}, admitEach(limiter, 1, progress)
	}
}
