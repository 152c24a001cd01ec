package harness

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/gathuni/gathuni/kgs"
)

// Keys is one of several servers that hand out keys, and that share only a store. It is
// safe for concurrent use. A server may crash at any time, and a new one take its place.
//
// The store is a function, reserve. It adds n, which must be positive, to a counter that
// starts at 0, and returns the value before: the caller alone owns the numbers from first
// to first+n-1. When it returns an error, the caller owns none. A server takes numbers a bundle
// at a time: having given out k keys, it has had at most k/bundle+2 calls to reserve succeed.
type Keys interface {
	// Next returns a key, which is not empty and which no server has returned before. It may
	// fail once for each time that the store has failed this server.
	Next() (string, error)
}

type (
	reserveFunc = func(n int64) (first int64, err error)
	openKeys    func(reserve reserveFunc, bundle int64) Keys
)

// ForKeys describes the servers that newServer makes, with a bundle of 1 to 1,000 keys. Its one
// workload, next, draws keys without a pause, in bundles of 1,000, from a store that answers at
// once. The contract asks for no secrecy, so gathuni's codes are sequential here.
func ForKeys[K Keys](name string, newServer func(reserve func(n int64) (first int64, err error), bundle int64) K) Impl {
	open := func(reserve reserveFunc, bundle int64) Keys { return newServer(reserve, bundle) }
	return Impl{
		name: name, contract: "Keys", workloads: timed("work=next", drawing(open), 1, 2),
		checks: []func() error{
			func() error {
				return checkScripts(randomScripts(keysScript), func() player[keysCall] { return keysPlayer(open) })
			},
			func() error { return checkKeysConcurrently(open) },
		},
		gathuni: gathuniKeysImpl,
	}
}

func gathuniKeysImpl() Impl {
	return ForKeys(gathuniName, func(reserve reserveFunc, bundle int64) gathuniKeys {
		ranges := must(kgs.NewRanges(rangeStore(reserve), nil, &kgs.RangesOptions{Sequential: true}))
		return gathuniKeys{must(kgs.New(ranges, &kgs.Options{BundleSize: int(bundle)}))}
	})
}

type gathuniKeys struct{ generator *kgs.Generator }

func (k gathuniKeys) Next() (string, error) { return k.generator.Next(requestContext) }

type rangeStore reserveFunc

func (s rangeStore) Reserve(_ context.Context, _ string, n int64) (int64, error) { return s(n) }

// A keyStore is the shared counter. Servers may call it from goroutines of their own.
type keyStore struct {
	next     atomic.Int64
	failNext atomic.Bool
}

func (s *keyStore) reserve(n int64) (first int64, err error) {
	switch {
	case n < 1:
		return 0, fmt.Errorf("cannot reserve %d numbers", n)
	case s.failNext.Load() && s.failNext.Swap(false):
		return 0, errors.New("the store is down")
	}
	return s.next.Add(n) - n, nil
}

// A keyServer is an implementation, and a tally of what it has done.
type keyServer struct {
	Keys
	reserved, refused atomic.Int64 // calls to the store
	issued, failed    int64        // calls to Next
}

func startKeyServer(open openKeys, store *keyStore, bundle int64) *keyServer {
	s := new(keyServer)
	s.Keys = open(func(n int64) (int64, error) {
		first, err := store.reserve(n)
		if err == nil {
			s.reserved.Add(1)
		} else if n > 0 { // a bad request excuses no failure
			s.refused.Add(1)
		}
		return first, err
	}, bundle)
	return s
}

// A keysCall sets the bundle to n, makes the store fail, or has server n crash or give a key.
type keysCall struct {
	method string
	n      int64
}

func (c keysCall) String() string {
	switch c.method {
	case "bundle":
		return fmt.Sprintf("a, b := New(reserve, %d), New(reserve, %[1]d)", c.n)
	case "fail":
		return "// the next call to reserve will fail"
	case "crash":
		return fmt.Sprintf("// %c crashes, and a new server takes its place", 'a'+c.n)
	}
	return fmt.Sprintf("%c.Next()", 'a'+c.n)
}

func (c keysCall) Simpler() []keysCall {
	least := int64(0)
	if c.method == "bundle" {
		least = 1
	}
	return vary(c, func(c *keysCall) *int64 { return &c.n }, towards(least, c.n))
}

func keysScript(r *rand.Rand, calls int) []keysCall {
	script := []keysCall{{"bundle", pick[int64](r, 1, 2, 3, 10)}}
	methods := append(slices.Repeat([]string{"next"}, 2+calls/8), "fail", "crash")
	for range calls {
		script = append(script, keysCall{pick(r, methods...), r.Int64N(2)})
	}
	return script
}

func keysPlayer(open openKeys) player[keysCall] {
	var store keyStore
	var servers [2]*keyServer
	var bundle int64
	seen := keySet{}
	return func(c keysCall) error {
		switch c.method {
		case "bundle":
			bundle = c.n
			servers = [2]*keyServer{startKeyServer(open, &store, bundle), startKeyServer(open, &store, bundle)}
		case "fail":
			store.failNext.Store(true)
		case "crash":
			servers[c.n] = startKeyServer(open, &store, bundle)
		default:
			return servers[c.n].checkNext(seen, bundle)
		}
		return nil
	}
}

func (s *keyServer) checkNext(seen keySet, bundle int64) error {
	key, err := s.Next()
	if err != nil {
		if s.failed++; s.failed > s.refused.Load() {
			return wrongf("got the error %q, but the store is up", err)
		}
		return nil
	}
	s.issued++
	if calls, most := s.reserved.Load(), s.issued/bundle+2; calls > most {
		return wrongf("the server has called reserve %d times for %d keys, want at most %d", calls, s.issued, most)
	}
	return seen.add(key)
}

type keySet map[string]bool

func (s keySet) add(keys ...string) error {
	for _, key := range keys {
		if key == "" {
			return wrongf("got an empty key and no error")
		}
		if s[key] {
			return wrongf("the key %q was given out twice", key)
		}
		s[key] = true
	}
	return nil
}

func checkKeysConcurrently(open openKeys) error {
	const draws, bundle = 2000, 10
	var servers [2]Keys
	var keys [checkGoroutines * draws]string
	err := contest{
		before: func() error {
			store := new(keyStore)
			servers = [2]Keys{open(store.reserve, bundle), open(store.reserve, bundle)}
			return nil
		},
		steps: draws,
		step: func(g, i int) (err error) {
			if keys[g*draws+i], err = servers[(g+i)%2].Next(); err != nil {
				return wrongf("got the error %q, but the store is up", err)
			}
			return nil
		},
		after: func() error { return keySet{}.add(keys[:]...) },
	}.run()
	return during(err, "when %d goroutines draw keys from two servers, in bundles of %d", checkGoroutines, bundle)
}
