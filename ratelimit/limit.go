package ratelimit

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"time"
)

const (
	// MaxCount is the largest Count or Burst.
	MaxCount = min(math.MaxInt, 1<<48)
	// MaxPer is the longest Per, and the longest that a Burst may take to refill.
	MaxPer = 100 * 365 * 24 * time.Hour
	// MaxKeyBytes is the length of the longest key, in bytes.
	MaxKeyBytes = 1024
	// MaxNameBytes is the length of the longest name of a limiter or rule.
	MaxNameBytes = 64
	// MaxRules is the most rules that one request can be charged to.
	MaxRules = 8
)

var (
	// ErrInvalid reports a bad setting or argument. Nothing was charged.
	ErrInvalid = errors.New("ratelimit: invalid argument")
	// ErrFull reports that a new key was denied because the store holds as many
	// live keys as it may. Nothing was charged.
	ErrFull = errors.New("ratelimit: too many live keys")
	// ErrUnavailable reports that the store failed or did not answer in time.
	// The request may have been charged.
	ErrUnavailable = errors.New("ratelimit: store unavailable")
)

// Limit is a budget of Count units for each key in every Per.
type Limit struct {
	Count int
	// Per is 0 under [CalendarDay] and [CalendarMonth], whose lengths vary.
	Per time.Duration
	// Burst is the most that an idle key may spend at once; 0 means Count.
	// Only a [TokenBucket] may have a Burst other than Count.
	Burst int
}

// Algorithm is a way to enforce a [Limit].
type Algorithm int

const (
	// TokenBucket holds Burst tokens and regains one every Per/Count. It is the default.
	TokenBucket Algorithm = iota
	// SlidingWindow admits at most Count in any span of Per, wherever it starts.
	// See [WindowSlices] for its precision.
	SlidingWindow
	// FixedWindow admits Count in a window of Per that opens at a key's first
	// charge. Nearly twice Count can pass around the end of a window.
	FixedWindow
	// CalendarDay admits Count from one midnight to the next in the rule's Zone, however
	// long daylight saving makes that day.
	CalendarDay
	// CalendarMonth admits Count in each month of the rule's Zone.
	CalendarMonth
)

func (a Algorithm) followsCalendar() bool { return a == CalendarDay || a == CalendarMonth }

// String returns "token-bucket", "sliding-window", "fixed-window", "calendar-day" or
// "calendar-month".
func (a Algorithm) String() string {
	switch a {
	case TokenBucket:
		return "token-bucket"
	case SlidingWindow:
		return "sliding-window"
	case FixedWindow:
		return "fixed-window"
	case CalendarDay:
		return "calendar-day"
	case CalendarMonth:
		return "calendar-month"
	}
	return fmt.Sprintf("Algorithm(%d)", int(a))
}

// Rule is a named Limit and the Algorithm that enforces it.
type Rule struct {
	// Name appears in the RateLimit headers. It may hold ASCII letters, digits,
	// '.', '_' and '-'. Empty means a name made from the limiter's and the rule's
	// position. A Store finds budgets by it, so name the rules that you may reorder.
	Name      string
	Limit     Limit
	Algorithm Algorithm
	// Zone is the time zone of a calendar rule. Nil means UTC, or in WithRules the zone
	// of the rule that is replaced. Any other rule has none.
	Zone *time.Location
}

// Decision is the answer to one request. Under several rules it holds the least
// Remaining and the longest waits among them.
type Decision struct {
	// Allowed reports that the request was admitted and charged, or from Peek that it
	// would be.
	Allowed bool
	// Remaining is how many units the key could still spend now.
	Remaining int
	// RetryAfter is how long until the same request would be admitted, if the
	// key spends nothing else. It is 0 when Allowed.
	RetryAfter time.Duration
	// ResetAfter is how long until the key has its whole budget again.
	ResetAfter time.Duration
}

// strictest combines the decisions of one request's rules.
func strictest(perRule []Decision) Decision {
	all := perRule[0]
	for _, d := range perRule[1:] {
		all.Allowed = all.Allowed && d.Allowed
		all.Remaining = min(all.Remaining, d.Remaining)
		all.RetryAfter = max(all.RetryAfter, d.RetryAfter)
		all.ResetAfter = max(all.ResetAfter, d.ResetAfter)
	}
	return all
}

func invalidf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

var namePattern = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)

func checkName(name string) error {
	if len(name) > MaxNameBytes || !namePattern.MatchString(name) {
		return invalidf("name %.80q is not 1 to %d letters, digits, '.', '_' and '-'", name, MaxNameBytes)
	}
	return nil
}

// validated returns r with its Burst and Zone filled in, or why its limit cannot be enforced.
func (r Rule) validated() (Rule, error) {
	l := &r.Limit
	if l.Burst == 0 {
		l.Burst = l.Count
	}
	onCalendar := r.Algorithm.followsCalendar()
	if onCalendar && r.Zone == nil {
		r.Zone = time.UTC
	}
	switch {
	case l.Count < 1 || l.Count > MaxCount:
		return r, invalidf("Count %d is outside 1 to %d", l.Count, MaxCount)
	case l.Burst < 1 || l.Burst > MaxCount:
		return r, invalidf("Burst %d is outside 0 to %d", l.Burst, MaxCount)
	case onCalendar && l.Per != 0:
		return r, invalidf("a %v has no Per", r.Algorithm)
	case !onCalendar && r.Zone != nil:
		return r, invalidf("a %v has no Zone", r.Algorithm)
	case !onCalendar && (l.Per <= 0 || l.Per > MaxPer):
		return r, invalidf("Per %v is outside 1ns to %v", l.Per, MaxPer)
	case r.Algorithm < TokenBucket || r.Algorithm > CalendarMonth:
		return r, invalidf("unknown %v", r.Algorithm)
	case r.Algorithm != TokenBucket && l.Burst != l.Count:
		return r, invalidf("a %v has no Burst apart from its Count", r.Algorithm)
	case mulDiv(int64(l.Burst), int64(l.Per), int64(l.Count)) > int64(MaxPer):
		return r, invalidf("Burst %d takes over %v to refill", l.Burst, MaxPer)
	}
	return r, nil
}
