package route

import (
	"fmt"
	"sync"
	"sync/atomic"
)

// A fleet holds the tracks of the vehicles heard from lately.
type fleet struct {
	maxVehicles int64
	size        atomic.Int64
	lastSweep   atomic.Int64 // Unix milliseconds
	shards      [trafficShards]fleetShard
}

type fleetShard struct {
	mu     sync.Mutex
	tracks map[int64]track // by vehicle
}

// shardOf uses Fibonacci hashing, which spreads ids whose low bits are alike, as those of
// Snowflake ids are.
func (f *fleet) shardOf(vehicle int64) *fleetShard {
	const goldenRatio = 0x9e3779b97f4a7c15 // 2⁶⁴/φ
	hash := (uint64(vehicle) * goldenRatio) >> 32
	return &f.shards[hash%trafficShards]
}

// observe adds a ping to its vehicle's track, and returns what that shows.
func (f *fleet) observe(p Ping, topSpeed float64) (movement, error) {
	f.sweep(p.At.UnixMilli())
	shard := f.shardOf(p.Vehicle)
	shard.mu.Lock()
	defer shard.mu.Unlock()
	t, known := shard.tracks[p.Vehicle]
	if !known && f.size.Add(1) > f.maxVehicles {
		f.size.Add(-1)
		return movement{}, fmt.Errorf("%w: the limit is %d", ErrFull, f.maxVehicles)
	}
	move := t.advance(p, topSpeed)
	shard.tracks[p.Vehicle] = t
	return move, nil
}

// sweep forgets silent vehicles, unless that was done within the last minute.
func (f *fleet) sweep(now int64) {
	const intervalMillis, ttlMillis = 60_000, 2 * maxStepMillis
	last := f.lastSweep.Load()
	if now-last < intervalMillis || !f.lastSweep.CompareAndSwap(last, now) {
		return
	}
	for i := range f.shards {
		shard := &f.shards[i]
		shard.mu.Lock()
		for vehicle, t := range shard.tracks {
			if now-t.lastAt > ttlMillis {
				delete(shard.tracks, vehicle)
				f.size.Add(-1)
			}
		}
		shard.mu.Unlock()
	}
}
