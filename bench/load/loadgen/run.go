package loadgen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// Limits on a run.
const (
	// MaxRate limits Options.Rate.
	MaxRate = 10_000_000
	// MaxDuration limits Options.Duration.
	MaxDuration = 24 * time.Hour
	// MaxConnections limits Options.Connections.
	MaxConnections = 10_000
)

// catchUp is how long after its end a run still sends requests that are overdue.
const catchUp = 100 * time.Millisecond

// Options configures a [Run].
type Options struct {
	// Rate is the requests a second. Zero is flat out: each connection sends as soon
	// as it has its last answer, which finds the most throughput but hides stalls.
	Rate int
	// Duration is how long requests fall due. The default is 10 seconds.
	Duration time.Duration
	// Connections is the most requests in flight. The default is 64.
	Connections int
	// Once ends the run at the end of the script, for work that is new only once,
	// such as a reader's first page.
	Once bool
	// Progress, if not nil, is called each second with the result so far.
	Progress func(Result)
}

// Validate returns an [ErrInvalid] for a setting that [Run] would refuse.
func (o *Options) Validate() error {
	return cmp.Or(within("the rate", o.Rate, 0, MaxRate), within("the duration", o.Duration, 0, MaxDuration),
		within("the number of connections", o.Connections, 0, MaxConnections))
}

// A Result is what a run measured.
type Result struct {
	// Answered counts the answers, and Wrong those with an unexpected status.
	Answered, Wrong int64
	// Refused counts the wrong answers that were a 503, and RefusedP99 is their latency.
	Refused    int64
	RefusedP99 time.Duration
	// Unsent counts the requests that were still waiting for a connection at the end.
	// The quantiles include them, with the time that they had waited.
	Unsent        int64
	Elapsed       time.Duration
	P50, P99, Max time.Duration
}

// Rate returns the answers a second.
func (r Result) Rate() float64 { return float64(r.Answered) / max(r.Elapsed, 1).Seconds() }

type run struct {
	Options
	script Script
	start  time.Time

	next, answered, wrong, refused atomic.Int64
	firstWrong                     error
	latencies, refusals            histogram
}

// Run sends the script's requests until the duration is over. It carries on after a
// wrong status, and returns the first as an [ErrStatus]. A broken connection, or the
// end of ctx, stops it early. With any of these errors the result still holds.
func Run(ctx context.Context, t *Target, script Script, opts *Options) (Result, error) {
	r := &run{Options: *cmp.Or(opts, &Options{}), script: script}
	r.Duration, r.Connections = cmp.Or(r.Duration, 10*time.Second), cmp.Or(r.Connections, 64)
	if t == nil || len(script) == 0 {
		return Result{}, fmt.Errorf("%w: a run needs a target and a script", ErrInvalid)
	}
	if err := r.Validate(); err != nil {
		return Result{}, err
	}
	var begin sync.Once // after the dials, which are not the server's latency
	var reporter sync.WaitGroup
	done := make(chan struct{})
	err := t.together(ctx, r.Connections, func(ctx context.Context, c *conn) error {
		begin.Do(func() {
			r.start = time.Now()
			reporter.Go(func() { r.report(done) })
		})
		return r.send(ctx, c)
	})
	close(done)
	reporter.Wait()
	if r.start.IsZero() {
		return Result{}, err
	}
	unsent := r.abandon()
	result := r.result()
	result.Unsent = unsent
	return result, cmp.Or(err, r.firstWrong)
}

func within[T ~int | ~int64](name string, v, least, most T) error {
	if v < least || v > most {
		return fmt.Errorf("%w: %s is %v, outside %v to %v", ErrInvalid, name, v, least, most)
	}
	return nil
}

// together opens n connections and then works on them all. The first error stops it.
func (t *Target) together(ctx context.Context, n int, work func(context.Context, *conn) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil) // which closes the connections
	conns := make([]*conn, n)
	for i := range conns {
		var err error
		if conns[i], err = t.dial(ctx); err != nil {
			return err
		}
	}
	var workers sync.WaitGroup
	for _, c := range conns {
		workers.Go(func() {
			if err := work(ctx, c); err != nil {
				fail(err)
			}
		})
	}
	workers.Wait()
	return context.Cause(ctx)
}

// due returns how long after the start request i is to be sent.
func (r *run) due(i int64) time.Duration {
	return time.Duration(float64(i) * float64(time.Second) / float64(r.Rate))
}

// send takes the next request whenever its connection is free.
func (r *run) send(ctx context.Context, c *conn) error {
	if err := c.socket.SetDeadline(r.start.Add(r.Duration + answerTimeout)); err != nil {
		return fmt.Errorf("loadgen: %w", err)
	}
	timer := time.NewTimer(0)
	defer timer.Stop()
	for now := time.Since(r.start); now < r.Duration+catchUp; {
		i, due := r.next.Add(1)-1, now
		if r.Rate != 0 {
			due = r.due(i)
		}
		if due >= r.Duration || r.Once && i >= int64(len(r.script)) {
			break
		}
		if due > now {
			timer.Reset(due - now)
			select {
			case <-timer.C:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		_, err := c.exchange(&r.script[i%int64(len(r.script))])
		now = time.Since(r.start)
		if errors.Is(err, ErrStatus) {
			if c.status == http.StatusServiceUnavailable {
				r.refused.Add(1)
				r.refusals.add(now-due, 1)
			}
			if r.wrong.Add(1) == 1 {
				r.firstWrong = err
			}
		} else if err != nil {
			return err
		}
		r.latencies.add(now-due, 1)
		r.answered.Add(1)
	}
	return nil
}

// abandon counts the requests that fell due and were never sent, a millisecond's
// worth at a time.
func (r *run) abandon() (unsent int64) {
	now := time.Since(r.start)
	end, step := int64(math.Ceil(min(now, r.Duration).Seconds()*float64(r.Rate))), int64(r.Rate/1000+1)
	if r.Once {
		end = min(end, int64(len(r.script)))
	}
	for i := r.next.Load(); i < end; i += step {
		r.latencies.add(now-r.due(i), min(step, end-i))
		unsent += min(step, end-i)
	}
	return unsent
}

func (r *run) report(done <-chan struct{}) {
	for seconds := time.Tick(time.Second); r.Progress != nil; {
		select {
		case <-seconds:
			r.Progress(r.result())
		case <-done:
			return
		}
	}
}

func (r *run) result() Result {
	return Result{
		Answered: r.answered.Load(), Wrong: r.wrong.Load(), Elapsed: time.Since(r.start),
		Refused: r.refused.Load(), RefusedP99: r.refusals.quantile(0.99),
		P50: r.latencies.quantile(0.5), P99: r.latencies.quantile(0.99), Max: r.latencies.quantile(1),
	}
}
