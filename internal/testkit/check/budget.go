package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/gathuni/gathuni/ratelimit"
)

// An Admission is a call that a limiter allowed, at some moment between its two
// times. All are read from one clock.
type Admission struct{ Sent, Answered time.Time }

// Budget checks that no stretch of time holds more of one key's admissions than
// a token bucket allows: its burst, and what refills meanwhile.
func Budget(limit ratelimit.Limit, admitted []Admission) error {
	burst := limit.Burst
	if burst == 0 {
		burst = limit.Count
	}
	admitted = slices.SortedFunc(slices.Values(admitted), func(a, b Admission) int { return a.Answered.Compare(b.Answered) })
	var found []string
	for _, first := range admitted {
		n := 0
		for _, a := range admitted {
			if a.Sent.Before(first.Sent) {
				continue
			}
			n++
			span := a.Answered.Sub(first.Sent)
			if budget := float64(burst) + float64(limit.Count)*float64(span)/float64(limit.Per); float64(n) > budget {
				found = append(found, fmt.Sprintf("%d admitted in %v on a budget of %d", n, span, int(budget)))
				break
			}
		}
	}
	return verdict("stretches over budget", found)
}
