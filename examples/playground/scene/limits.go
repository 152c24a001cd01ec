package scene

import (
	"time"

	"github.com/gathuni/gathuni/examples/internal/must"
	"github.com/gathuni/gathuni/ratelimit"
)

var limitsScene = Scene{
	Name:     "limits",
	Controls: []Control{slider("count", 3, 8, 1, 5), slider("per", 3, 8, 1, 5), wrongWay("alone")},
	start:    startLimits,
}

// The scene's clock moves in ticks, and only when the student lets it.
const (
	ticksASecond = 2
	ticksShown   = 14 * ticksASecond
)

type limits struct {
	*stage
	meters []*meter
	tick   int
}

// A meter is an algorithm with its record.
type meter struct {
	algorithm ratelimit.Algorithm
	servers   [2]*ratelimit.Meter // the budget that each server uses
	clicks    int
	moments   []moment // by tick
}

type moment struct {
	Allowed, Denied int
	// Before and Remaining are the budget before and after the tick's clicks.
	Before, Remaining int
}

func startLimits(st *stage) model {
	s := &limits{stage: st}
	s.makeMeters(s.setting("count"), time.Duration(s.setting("per"))*time.Second)
	s.record()
	s.say(plain, "start", s.setting("count"), s.setting("per"))
	return s
}

// makeMeters gives three algorithms the same limit. A Meter
// is one key of a Limiter, with the clock in our hands.
func (s *limits) makeMeters(count int, per time.Duration) {
	s.show()
	limit := ratelimit.Limit{Count: count, Per: per}
	for _, algorithm := range []ratelimit.Algorithm{
		ratelimit.TokenBucket,
		ratelimit.SlidingWindow,
		ratelimit.FixedWindow,
	} {
		a := must.Get(ratelimit.NewMeter(limit, algorithm))
		b := a // two servers share a budget, as in Redis
		if s.on("alone") {
			b = must.Get(ratelimit.NewMeter(limit, algorithm))
		}
		s.meters = append(s.meters, &meter{
			algorithm: algorithm,
			servers:   [2]*ratelimit.Meter{a, b},
		})
	}
}

// click asks for one unit of the budget. The servers
// take clicks in turn.
func (s *limits) click(m *meter, record *moment) {
	s.show()
	server := m.servers[m.clicks%2]
	m.clicks++
	decision := must.Get(server.AllowN(s.now(), 1))
	if decision.Allowed {
		record.Allowed++
	} else {
		record.Denied++ // 429, with decision.RetryAfter
	}
}

// remaining asks at no cost. No timer refills a budget: each
// call works it out from the time that has passed.
func (s *limits) remaining(m *meter) (units int) {
	s.show()
	for _, budget := range m.servers[:s.budgets()] {
		units += must.Get(budget.AllowN(s.now(), 0)).Remaining
	}
	return units
}

// budgets returns how many the two servers have between them.
func (s *limits) budgets() int { return 1 + s.setting("alone") }

func (s *limits) now() time.Time {
	return time.Unix(0, 0).Add(time.Duration(s.tick) * time.Second / ticksASecond)
}

// record starts the record of a new tick.
func (s *limits) record() {
	for _, m := range s.meters {
		left := s.remaining(m)
		m.moments = append(m.moments, moment{Before: left, Remaining: left})
	}
}

// story clicks once to open the fixed window, and then in a burst on each side of its end.
func (s *limits) story() []beat {
	count, window := s.settings["count"], s.settings["per"]*ticksASecond
	return []beat{
		once("click", 1), once("wait", window-1), once("click", count), once("wait", 1), once("click", count),
		once("wait", 2*ticksASecond), once("click", 2), once("wait", 3*ticksASecond), once("click", 3),
		once("wait", 2*ticksASecond), once("click", count),
	}
}

func (s *limits) handlers() map[string]handler {
	return map[string]handler{"click": {8, s.onClick}, "wait": {ticksShown, s.onWait}}
}

func (s *limits) onClick(a Action) {
	args := []any{a.N}
	for _, m := range s.meters {
		record := &m.moments[s.tick]
		before := record.Allowed
		for range a.N {
			s.click(m, record)
		}
		record.Remaining -= record.Allowed - before
		args = append(args, record.Allowed-before)
	}
	s.say(plain, "clicked", args...)
	sliding, fixed := s.meters[1].inSecond(s.tick), s.meters[2].inSecond(s.tick)
	switch {
	case s.overshoots(sliding):
		s.say(bad, "twoBudgets", sliding, s.setting("count"), s.setting("per"))
	case s.overshoots(fixed):
		s.say(bad, "edge", fixed, s.setting("count"), s.setting("per"))
	}
}

func (s *limits) onWait(a Action) {
	for range a.N {
		s.tick++
		s.record()
	}
	args := []any{float64(a.N) / ticksASecond}
	for _, m := range s.meters {
		args = append(args, m.moments[s.tick].Remaining)
	}
	s.say(plain, "waited", args...)
}

// inSecond returns how many clicks passed in the second that ends with a tick.
func (m *meter) inSecond(tick int) (allowed int) {
	for _, moment := range last(m.moments[:tick+1], ticksASecond) {
		allowed += moment.Allowed
	}
	return allowed
}

// overshoots reports whether so many clicks in a second are more than a whole budget and
// that second's share of the next.
func (s *limits) overshoots(allowed int) bool {
	count, per := s.setting("count"), s.setting("per")
	return allowed > count+(count+per-1)/per
}

type limitsView struct {
	// FirstTick is that of each meter's first moment.
	FirstTick, TicksShown, TicksASecond int
	// Full is what the servers will allow between them when nothing is spent.
	Full   int
	Meters []meterView
}

type meterView struct {
	Algorithm string
	Moments   []moment
	// Peak is the most clicks that passed in any one second.
	Peak       int
	Overshoots bool
}

func (s *limits) view() any {
	v := limitsView{
		FirstTick: max(s.tick-ticksShown, 0), TicksShown: ticksShown, TicksASecond: ticksASecond,
		Full: s.budgets() * s.setting("count"),
	}
	for _, m := range s.meters {
		peak := 0
		for tick := range m.moments {
			peak = max(peak, m.inSecond(tick))
		}
		v.Meters = append(v.Meters, meterView{m.algorithm.String(), m.moments[v.FirstTick:], peak, s.overshoots(peak)})
	}
	return v
}
