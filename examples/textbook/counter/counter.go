// Package counter counts views of a post that everyone is viewing at once. With one number,
// they would queue for one lock. So each add goes to a shard at random, a count is the sum
// of the shards, and now and then a flush moves them to the database, in few writes.
//
// Its database is a map, so its flush cannot fail halfway. With a real one, a crash between
// the two writes would count those views twice, or lose them.
//
// The real package, gathuni/counter, has a flush that may crash or be repeated at any step,
// and keeps its shards in memory or in Redis. It adds without a lock, and is about 1.5 times
// as fast.
package counter

import (
	"math/rand/v2"
	"sync"
)

// A Counter holds a count for each key.
type Counter struct {
	shards [16]shard

	// mu keeps a Count from running during a Flush. It could otherwise see an add both in
	// its shard and in the database, or in neither.
	mu       sync.Mutex
	database map[string]int64
}

type shard struct {
	mu     sync.Mutex
	counts map[string]int64 // since the last flush
}

// New returns a counter with every count at 0.
func New() *Counter {
	c := &Counter{database: map[string]int64{}}
	for i := range c.shards {
		c.shards[i].counts = map[string]int64{}
	}
	return c
}

// Add adds delta to key. Choosing the shard by the key would send a busy key's adds to one.
func (c *Counter) Add(key string, delta int64) {
	s := &c.shards[rand.IntN(len(c.shards))]
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts[key] += delta
}

// Count returns the sum of key's adds, flushed or not.
func (c *Counter) Count(key string) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	total := c.database[key]
	for i := range c.shards {
		s := &c.shards[i]
		s.mu.Lock()
		total += s.counts[key]
		s.mu.Unlock()
	}
	return total
}

// Flush moves what the shards hold to the database.
func (c *Counter) Flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range c.shards {
		s := &c.shards[i]
		s.mu.Lock()
		taken := s.counts
		s.counts = map[string]int64{} // the first write; new adds need not wait for the second
		s.mu.Unlock()
		for key, n := range taken {
			c.database[key] += n
		}
	}
}
