package ratelimit

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
)

// Refusal says why the middleware turned a request away.
type Refusal struct {
	// Status is 429 when the request is over a limit, 400 when its key or cost is
	// bad, and 503 when the limiter or the process is full or it could not decide.
	Status int
	// Rule names the rule that asks for the longest wait, when a limiter gave a 429.
	Rule string
	// Decision is the limiter's answer, when it gave a 429.
	Decision Decision
	// Err is the cause of any other refusal. It may name servers: do not send it to clients.
	Err error
}

// MiddlewareOptions configures [NewMiddleware] and [NewGroupMiddleware].
type MiddlewareOptions struct {
	// Key chooses a request's key. Nil means the peer's address, with no proxy
	// trusted: see NewAddressKey.
	Key KeyFunc
	// Rules chooses a request's limits, such as those of its customer's plan, as the
	// arguments of Limiter.WithRules. Nil, or no rules, means the limiter's own. An
	// error or a bad rule is answered with 503.
	Rules func(*http.Request) ([]Rule, error)
	// Cost prices a request. Nil means 1, and a request that costs 0 is not charged.
	Cost func(*http.Request) int
	// Refuse writes the status and body of a refused request. Retry-After and the
	// RateLimit headers are already set. Nil writes the status's name as plain text.
	Refuse func(http.ResponseWriter, *http.Request, Refusal)
}

func (o MiddlewareOptions) withDefaults() (MiddlewareOptions, error) {
	if o.Key == nil {
		byAddress, err := NewAddressKey(nil)
		if err != nil {
			return o, err
		}
		o.Key = byAddress
	}
	if o.Cost == nil {
		o.Cost = func(*http.Request) int { return 1 }
	}
	if o.Refuse == nil {
		o.Refuse = func(w http.ResponseWriter, _ *http.Request, why Refusal) {
			http.Error(w, http.StatusText(why.Status), why.Status)
		}
	}
	return o, nil
}

// NewMiddleware returns a wrapper that charges each request to l before it
// reaches the handler, by default under the peer's address: behind a proxy, see
// [NewAddressKey]. Responses describe every rule in the RateLimit-Policy and
// RateLimit headers of draft-ietf-httpapi-ratelimit-headers-10, and a 429 or 503
// carries Retry-After. Times are rounded up to whole seconds.
func NewMiddleware(l *Limiter, opts *MiddlewareOptions) (func(http.Handler) http.Handler, error) {
	if l == nil {
		return nil, invalidf("nil Limiter")
	}
	return newMiddleware(l.group, []KeyFunc{nil}, opts)
}

// NewGroupMiddleware is [NewMiddleware] for a Group, with a KeyFunc for each of
// its rules. A nil one stands for the options' Key.
func NewGroupMiddleware(g *Group, keys []KeyFunc, opts *MiddlewareOptions) (func(http.Handler) http.Handler, error) {
	if g == nil {
		return nil, invalidf("nil Group")
	}
	if len(keys) != len(g.rules) {
		return nil, invalidf("%d key functions for %d rules", len(keys), len(g.rules))
	}
	return newMiddleware(g, slices.Clone(keys), opts)
}

type middleware struct {
	MiddlewareOptions
	group  *Group
	keys   []KeyFunc // one for each rule, or one for all
	policy string
}

func newMiddleware(g *Group, keys []KeyFunc, opts *MiddlewareOptions) (func(http.Handler) http.Handler, error) {
	o, err := cmp.Or(opts, &MiddlewareOptions{}).withDefaults()
	if err != nil {
		return nil, err
	}
	for i, key := range keys {
		if key == nil {
			keys[i] = o.Key
		}
	}
	m := &middleware{MiddlewareOptions: o, group: g, keys: keys, policy: policyHeader(g.rules)}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if why, ok := m.admit(w.Header(), r); ok {
				next.ServeHTTP(w, r)
			} else {
				m.Refuse(w, r, why)
			}
		})
	}, nil
}

// admit charges r and sets the response's headers.
func (m *middleware) admit(h http.Header, r *http.Request) (Refusal, bool) {
	rules := m.group.rules
	// A constant capacity keeps these on the stack.
	keys := make([]string, len(rules), MaxRules)
	perRule := make([]Decision, len(rules), MaxRules)
	if err := m.fillKeys(keys, r); err != nil {
		return Refusal{Status: http.StatusBadRequest, Err: err}, false
	}
	group, policy, err := m.groupFor(r)
	if err != nil {
		h.Set("Retry-After", "1")
		return Refusal{Status: http.StatusServiceUnavailable, Err: err}, false
	}
	d, err := group.take(r.Context(), keys, m.Cost(r), perRule, abandonOnCancel)
	if err != nil {
		return refusalOf(h, err), false
	}

	// Both headers are lists, so nested middlewares add to them. The names are in
	// net/http's canonical form, which saves converting them on every request.
	h.Add("Ratelimit-Policy", policy)
	h.Add("Ratelimit", remainingHeader(rules, perRule))
	if d.Allowed {
		return Refusal{}, true
	}
	h.Set("Retry-After", strconv.FormatInt(secondsUp(d.RetryAfter), 10))
	slowest := slices.IndexFunc(perRule, func(e Decision) bool { return e.RetryAfter == d.RetryAfter })
	return Refusal{Status: http.StatusTooManyRequests, Rule: rules[slowest].Name, Decision: d}, false
}

// groupFor returns the group that judges r, and its RateLimit-Policy header.
func (m *middleware) groupFor(r *http.Request) (*Group, string, error) {
	if m.Rules == nil {
		return m.group, m.policy, nil
	}
	rules, err := m.Rules(r)
	if err != nil {
		return nil, "", err
	}
	group, err := m.group.WithRules(rules...)
	if err != nil {
		return nil, "", err
	}
	return group, policyHeader(group.rules), nil
}

// refusalOf describes an error of this package, and sets Retry-After if a retry may help.
func refusalOf(h http.Header, err error) Refusal {
	if errors.Is(err, ErrInvalid) {
		return Refusal{Status: http.StatusBadRequest, Err: err}
	}
	h.Set("Retry-After", "1")
	if errors.Is(err, ErrKeyBusy) {
		return Refusal{Status: http.StatusTooManyRequests, Err: err}
	}
	return Refusal{Status: http.StatusServiceUnavailable, Err: err}
}

// fillKeys sets r's key for each rule.
func (m *middleware) fillKeys(keys []string, r *http.Request) error {
	for i, keyOf := range m.keys {
		key, err := keyOf(r)
		if err != nil {
			return err
		}
		keys[i] = key
	}
	for i := len(m.keys); i < len(keys); i++ { // a Limiter's rules share one key
		keys[i] = keys[0]
	}
	return nil
}
