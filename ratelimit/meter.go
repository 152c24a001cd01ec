package ratelimit

import "time"

// Meter is one key's budget with no clock, lock or store: the caller says what
// time it is. Use it to replay a log or to simulate a limit. It is not safe for
// concurrent use.
type Meter struct {
	algorithm *algorithm
	burst     int
	state     state
	history   history

	started bool
	epoch   time.Time
	now     time.Duration
}

// NewMeter returns a Meter that has its whole budget. A calendar is that of the
// location of the first time given to AllowN.
func NewMeter(limit Limit, algorithm Algorithm) (*Meter, error) {
	r, err := Rule{Limit: limit, Algorithm: algorithm}.validated()
	if err != nil {
		return nil, err
	}
	return &Meter{algorithm: newAlgorithm(r), burst: r.Limit.Burst}, nil
}

// AllowN is [Limiter.AllowN] at the given time. A time before the latest one
// seen counts as the latest, so a clock that steps back gains nothing. A time
// more than [MaxPer] after the first is refused, and under a calendar so is one
// outside the years 1970 to 2150.
func (m *Meter) AllowN(at time.Time, cost int) (Decision, error) {
	if err := checkCost(cost, m.burst); err != nil {
		return Decision{}, err
	}
	if m.algorithm.kind.followsCalendar() {
		return m.allowOnCalendar(at, cost)
	}
	if !m.started {
		m.started = true
		m.epoch = at
	}
	now := at.Sub(m.epoch)
	if now > MaxPer {
		return Decision{}, invalidf("time %v is over %v after the meter's first", at, MaxPer)
	}
	m.now = max(m.now, now)
	return m.algorithm.take(&m.state, &m.history, int64(m.now), int64(cost), cost > 0), nil
}

func (m *Meter) allowOnCalendar(at time.Time, cost int) (Decision, error) {
	now, err := unixNanos(at)
	if err != nil {
		return Decision{}, err
	}
	if !m.started {
		m.started = true
		m.algorithm.zone = at.Location()
	}
	m.now = max(m.now, time.Duration(now))
	return m.algorithm.take(&m.state, nil, int64(m.now), int64(cost), cost > 0), nil
}
