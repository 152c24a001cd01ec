package storetest

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
	_ "time/tzdata" // for zones with daylight saving

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/ratelimit"
)

// LimitStoreOnClock holds an empty [ratelimit.Store] to a slow, obvious model, to the
// nanosecond, over random takes, peeks, refunds and changes of limit. It needs a store
// whose clock stands still at the time last given to setClock. Those times are whole
// microseconds after start, and never go back. It starts no subtests, so it can run in a
// [testing/synctest] bubble.
func LimitStoreOnClock(t *testing.T, store ratelimit.Store, start time.Time, setClock func(time.Time)) {
	m := &limitModel{t: t, store: store, setClock: setClock, rng: rand.New(rand.NewPCG(14, 1))}
	m.moveTo(start.Truncate(time.Hour).Add(time.Hour))
	m.daylightSaving()
	for _, algorithms := range [][]ratelimit.Algorithm{
		{ratelimit.TokenBucket},
		{ratelimit.SlidingWindow},
		{ratelimit.FixedWindow},
		{ratelimit.CalendarDay},
		{ratelimit.CalendarMonth, ratelimit.TokenBucket},
		{ratelimit.TokenBucket, ratelimit.SlidingWindow, ratelimit.FixedWindow},
	} {
		m.randomCalls(algorithms)
	}
}

type limitModel struct {
	t        *testing.T
	store    ratelimit.Store
	setClock func(time.Time)
	rng      *rand.Rand
	now      time.Time
}

func (m *limitModel) moveTo(now time.Time) {
	if now.After(m.now) {
		m.now = now
		m.setClock(now)
	}
}

func (m *limitModel) zone(name string) *time.Location { return call(time.LoadLocation(name)).ok(m.t) }

// daylightSaving spends the days on which clocks change, and the days before them. Havana
// skips and repeats the hour after midnight, Santiago repeats the one before it, and Lord
// Howe moves by half an hour.
func (m *limitModel) daylightSaving() {
	for _, name := range []string{"America/New_York", "America/Havana", "America/Santiago", "Australia/Lord_Howe"} {
		rule := ratelimit.Rule{Name: "day", Limit: ratelimit.Limit{Count: 1}, Algorithm: ratelimit.CalendarDay, Zone: m.zone(name)}
		ledger := call(m.store.Open(ratelimit.Policy{Name: "saving", Rules: []ratelimit.Rule{rule}, OneKey: true})).ok(m.t)
		take := func() ratelimit.Decision {
			out := make([]ratelimit.Decision, 1)
			require.NoError(m.t, ledger.Take(m.t.Context(), []string{name}, 1, out))
			return out[0]
		}
		for range 2 {
			_, before := m.now.Add(48 * time.Hour).In(rule.Zone).Zone()
			change := m.now.Add(48 * time.Hour)
			for offset := before; offset == before; change = change.Add(time.Hour) {
				_, offset = change.In(rule.Zone).Zone()
			}
			m.moveTo(change.Add(-40 * time.Hour))
			for range 3 {
				end := calendarEnd(rule, m.now)
				require.Equal(m.t, ratelimit.Decision{Allowed: true, ResetAfter: end.Sub(m.now)}, take(), m.now.In(rule.Zone))
				m.moveTo(end.Add(-time.Microsecond))
				require.Equal(m.t, time.Microsecond, take().RetryAfter, m.now.In(rule.Zone))
				m.moveTo(end)
			}
		}
	}
}

func oneOf[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func (m *limitModel) randomRule(name string, a ratelimit.Algorithm) ratelimit.Rule {
	r := ratelimit.Rule{Name: name, Algorithm: a}
	r.Limit.Count = oneOf(m.rng, 1, 3, 7, 10, 60, 97, 180)
	r.Limit.Burst = r.Limit.Count
	switch a {
	case ratelimit.TokenBucket:
		r.Limit.Per = oneOf(m.rng, time.Second, time.Second+1, time.Minute, time.Minute, 50*time.Microsecond)
		r.Limit.Burst = oneOf(m.rng, r.Limit.Count, r.Limit.Count, 5, 100)
	case ratelimit.SlidingWindow: // slices that divide an hour, so that any whole hour serves as their epoch
		r.Limit.Per = oneOf(m.rng, time.Second, time.Minute, time.Minute)
	case ratelimit.FixedWindow:
		r.Limit.Per = oneOf(m.rng, time.Second+1, time.Minute, time.Minute)
	default:
		r.Zone = m.zone(oneOf(m.rng, "UTC", "Asia/Dhaka", "Asia/Kathmandu", "America/New_York"))
	}
	return r
}

func (m *limitModel) randomCalls(algorithms []ratelimit.Algorithm) {
	ctx := m.t.Context()
	p := ratelimit.Policy{Name: "random" + strconv.FormatUint(m.rng.Uint64(), 10), OneKey: true}
	var keys []string
	for i, a := range algorithms {
		p.Rules = append(p.Rules, m.randomRule("rule"+strconv.Itoa(i), a))
		keys = append(keys, "k")
	}
	ledger := call(m.store.Open(p)).ok(m.t)
	rules := append([]ratelimit.Rule(nil), p.Rules...)
	twins := make([]limitTwin, len(rules))
	got := make([]ratelimit.Decision, len(rules))

	for step := range 400 {
		last := oneOf(m.rng, got...)
		wait := oneOf(m.rng, 0, 0, 0, time.Millisecond, last.ResetAfter/50, last.ResetAfter/7, last.RetryAfter, last.ResetAfter/2)
		if m.rng.IntN(30) == 0 {
			wait = last.ResetAfter
		}
		m.moveTo(m.now.Add(wait.Truncate(time.Microsecond) + oneOf(m.rng, -time.Microsecond, 0, time.Microsecond)))

		if m.rng.IntN(4) == 0 {
			i := m.rng.IntN(len(rules))
			rules[i] = m.randomRule(rules[i].Name, rules[i].Algorithm)
			ledger = call(ledger.With(rules[i : i+1])).ok(m.t)
		}
		cost := oneOf(m.rng, 0, 1, 1, 2, m.rng.IntN(40), last.Remaining, last.Remaining+1)
		operation := oneOf(m.rng, "take", "take", "take", "take", "peek", "refund")
		if operation == "refund" {
			cost = oneOf(m.rng, cost, 1, 2, 3, 9, ratelimit.MaxCount)
			require.NoError(m.t, ledger.Refund(ctx, keys, cost))
			for i := range twins {
				twins[i].refund(m.now, cost)
			}
			continue
		}

		for _, r := range rules {
			cost = min(cost, r.Limit.Burst)
		}
		ask := ledger.Take
		if operation == "peek" {
			ask = ledger.Peek
		}
		require.NoError(m.t, ask(ctx, keys, cost, got))
		want := decideOnTwins(twins, rules, m.now, cost, operation == "take")
		require.Equal(m.t, want, got, "step %d: %s %d under %+v", step, operation, cost, rules)
	}
}

func decideOnTwins(twins []limitTwin, rules []ratelimit.Rule, now time.Time, cost int, charge bool) []ratelimit.Decision {
	out := make([]ratelimit.Decision, len(rules))
	for i, r := range rules {
		out[i] = twins[i].peek(r, now, cost)
		charge = charge && out[i].Allowed
	}
	if charge && cost > 0 {
		for i, r := range rules {
			twins[i].charge(r, now, cost)
			out[i] = twins[i].peek(r, now, 0)
		}
	}
	return out
}
