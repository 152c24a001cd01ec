package events

import (
	"context"
	"fmt"

	"github.com/gathuni/gathuni/internal/scheduler"
)

// A group holds the events that wait for one handler of a [MemoryLog]. Its fields
// are guarded by the log's mutex.
type group struct {
	log       *MemoryLog
	sub       Subscription
	watch     bool
	scheduler *scheduler.Scheduler[delivery]

	bytes     int // of the deliveries in the scheduler
	published int // how many of those nobody waits for
	overflow  overflow
}

// A delivery is one event on its way to one group.
type delivery struct {
	event       Event
	deadLetters Publisher
	// result, if set, has room for the outcome, which a caller is waiting for.
	result chan<- error
	// once ends the delivery after one try, even if that fails.
	once bool
}

// size is about what an event holds in memory while it waits.
func size(e Event) int {
	return 256 + len(e.ID) + len(e.Topic) + len(e.Key) + len(e.Type) + len(e.Data)
}

func (g *group) start(ctx context.Context) {
	g.scheduler = scheduler.New(ctx, g.log.concurrency, g.try)
}

func (g *group) busy() bool { return g.bytes > 0 || g.overflow.count > 0 }

// full reports whether publishers must wait.
func (g *group) full() bool { return g.bytes >= g.log.maxBytes || g.overflow.count > 0 }

// memoryFull reports whether even the events of handlers must stay out of memory.
func (g *group) memoryFull() bool { return g.bytes/2 >= g.log.maxBytes }

// publish queues an event. Once one is in the overflow, later ones follow it there
// to keep their order.
func (g *group) publish(e Event) error {
	if g.memoryFull() || g.overflow.count > 0 {
		return g.overflow.push(e)
	}
	g.schedule(delivery{event: e, deadLetters: g.log})
	return nil
}

func (g *group) schedule(d delivery) {
	g.bytes += size(d.event)
	if d.result == nil {
		g.published++
	}
	g.scheduler.Add(d.event.Key, d)
}

// try is what the scheduler calls, without the log's mutex.
func (g *group) try(ctx context.Context, d delivery) error {
	err := g.log.subs.Try(ctx, g.sub, d.event, d.deadLetters)
	if err != nil && !d.once {
		return err
	}

	g.log.mu.Lock()
	defer g.log.mu.Unlock()
	g.bytes -= size(d.event)
	if d.result == nil {
		g.published--
	} else {
		d.result <- err
	}
	g.refill(ctx)
	g.log.changed.Notify()
	return nil
}

// refill moves events from the overflow into the room that has come free.
func (g *group) refill(ctx context.Context) {
	for g.overflow.count > 0 && !g.memoryFull() {
		e, err := g.overflow.pop()
		if err != nil {
			g.log.logger.ErrorContext(ctx, "events: cannot read the overflow file", "topic", g.sub.Topic, "error", err)
			return
		}
		g.schedule(delivery{event: e, deadLetters: g.log})
	}
}

// stop waits for the handlers, and reports the published events that are lost.
// Call it without the log's mutex, once the log is closed.
func (g *group) stop() error {
	g.scheduler.Stop()
	lost := g.published + g.overflow.count
	g.overflow.close()
	if lost == 0 {
		return nil
	}
	return fmt.Errorf("%w: %d of topic %s were not handled by group %s", ErrNotDrained, lost, g.sub.Topic, g.sub.Group)
}
