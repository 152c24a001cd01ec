package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
)

const (
	pingTopic = "pings"
	// pingBatchType names the format of an event's data, a [pingBatch].
	pingBatchType = "pings.batch"
	pingFormat    = 1
	// heartbeatType is an empty batch. It tells surge that there are no pings, and not
	// that they are missing.
	heartbeatType = "pings.heartbeat"

	pingInterval    = 500 * time.Millisecond
	maxBatchPings   = 2000
	maxWaitingPings = 200_000
)

// A ping is a driver's position, or their going offline, as the log and the archive
// keep it.
type ping struct {
	Driver int64 `json:"driver_id,string"`
	place
	Millis  int64    `json:"ts"`
	Speed   *float64 `json:"speed,omitempty"`
	Heading *float64 `json:"heading,omitempty"`
	Offline bool     `json:"offline,omitzero"`
}

type pingBatch struct {
	Format int    `json:"format"`
	Pings  []ping `json:"pings"`
}

// A pingBuffer carries pings to the event log, off the path of their requests. The
// index has them already, so while the log is down it drops what it has no room for.
type pingBuffer struct {
	log                events.Publisher
	key                string         // keeps this instance's batches in order
	unsent             []events.Event // kept whole, so that a resend has the same ids
	unsentPings        int
	published, dropped atomic.Int64

	mu      sync.Mutex
	waiting []ping
}

func newPingBuffer(log events.Publisher) *pingBuffer {
	return &pingBuffer{log: log, key: rand.Text()}
}

func (b *pingBuffer) add(p ping) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.waiting) == maxWaitingPings {
		b.dropped.Add(1)
		return
	}
	b.waiting = append(b.waiting, p)
}

func (b *pingBuffer) run(ctx context.Context) error {
	for tick := time.Tick(pingInterval); ctx.Err() == nil; {
		select {
		case <-tick:
		case <-ctx.Done():
		}
		if err := b.flush(ctx); err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "pings wait for the event log", "error", err)
		}
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if err := b.flush(last); err != nil {
		slog.WarnContext(ctx, "the last pings missed the event log", "error", err)
	}
	return nil
}

// flush publishes what failed last time, and then what has come since.
func (b *pingBuffer) flush(ctx context.Context) error {
	if err := b.send(ctx); err != nil {
		return err
	}
	b.mu.Lock()
	pings := b.waiting
	b.waiting = make([]ping, 0, len(pings))
	b.mu.Unlock()
	kind, batches := pingBatchType, slices.Collect(slices.Chunk(pings, maxBatchPings))
	if len(pings) == 0 {
		kind, batches = heartbeatType, [][]ping{{}}
	}
	for _, batch := range batches {
		e, err := events.New(pingTopic, b.key, kind, pingBatch{pingFormat, batch})
		if err != nil {
			return err
		}
		b.unsent, b.unsentPings = append(b.unsent, e), b.unsentPings+len(batch)
	}
	return b.send(ctx)
}

func (b *pingBuffer) send(ctx context.Context) error {
	if len(b.unsent) == 0 {
		return nil
	}
	if err := b.log.Publish(ctx, b.unsent...); err != nil {
		return err
	}
	b.published.Add(int64(b.unsentPings))
	b.unsent, b.unsentPings = nil, 0
	return nil
}

// observePings feeds this instance's road speeds and surge. Each may refuse a ping,
// as one that is old or off the map, and that is no fault of the batch.
func (s *service) observePings(_ context.Context, e events.Event) error {
	batch, err := events.Decode[pingBatch](e)
	if err != nil {
		return err
	}
	if batch.Format != pingFormat {
		return fmt.Errorf("%w: pings in format %d", events.ErrPermanent, batch.Format)
	}
	for _, p := range batch.Pings {
		point, at := geo.Point(p.place), time.UnixMilli(p.Millis)
		if p.Offline {
			_ = s.surge.Offline(p.Driver, at)
			continue
		}
		_ = s.traffic.Observe(route.Ping{Vehicle: p.Driver, Point: point, At: at, Speed: orNaN(p.Speed), Heading: orNaN(p.Heading)})
		// Surge alone would not know of a trip that began before its window.
		if s.busy.free(p.Driver) {
			_ = s.surge.Driver(p.Driver, point, at)
		}
	}
	s.surge.Heartbeat(e.Time)
	return nil
}

func orNaN(x *float64) float64 {
	if x == nil {
		return math.NaN()
	}
	return *x
}
