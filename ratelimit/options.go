package ratelimit

import (
	"log/slog"
	"time"
)

// DefaultTimeout is how long a call waits for its store by default.
const DefaultTimeout = time.Second

// Outage is what a limiter does with a request when its store fails or times out.
// Every request tries the store first, so service returns as soon as the store does.
type Outage int

const (
	// FailClosed denies the request with [ErrUnavailable]. It is the default.
	FailClosed Outage = iota
	// FailOpen admits the request.
	FailOpen
	// FailLocal enforces the same rules in this process, from a budget of its
	// own. With n processes, up to n budgets pass besides the store's.
	FailLocal
)

// Options configures a [Limiter].
type Options struct {
	// Name tells this limiter from others in its Store, where it is required, and
	// names its first rule. It is spelled like a Rule's. Empty means "default".
	Name string
	// Algorithm enforces the limit given to New.
	Algorithm Algorithm
	// Zone is the time zone of that limit, if its Algorithm is a calendar. Nil means UTC.
	Zone *time.Location
	// Also lists more rules for the same key, such as a daily quota beside a rate.
	// A request is charged to all of them or to none.
	Also []Rule

	// Store shares budgets between limiters of equal names, rule by rule. A rule keeps
	// what was spent for as long as its Name and Algorithm stay the same, whatever
	// becomes of its Limit or of the other rules. Nil keeps the budgets in this limiter.
	Store Store
	// Timeout bounds one call to the Store; 0 means DefaultTimeout. A call
	// whose own context ends first gets that error, whatever Outage says.
	Timeout time.Duration
	// Outage says what to do when the Store fails.
	Outage Outage
	// MaxKeys is how many live keys each rule may hold in this limiter's own
	// memory, with no Store or under FailLocal; 0 means DefaultMaxKeys.
	MaxKeys int
	// Logger is told of store failures, at most once a second. Nil logs nothing.
	Logger *slog.Logger
}

// GroupOptions configures a [Group]. Each field means what it does in [Options].
type GroupOptions struct {
	Name    string
	Store   Store
	Timeout time.Duration
	Outage  Outage
	MaxKeys int
	Logger  *slog.Logger
}

// Stats is a snapshot of a [Limiter] or [Group], together with those derived from it
// by With and WithRules.
type Stats struct {
	// Keys counts the keys in this process's memory, once for each rule. It
	// includes idle keys that have not been swept yet.
	Keys int
	// Waiting counts the calls now queued in Wait.
	Waiting int
	// Full counts the requests denied with ErrFull.
	Full int64
	// Outages counts the store calls that failed or timed out.
	Outages int64
}
