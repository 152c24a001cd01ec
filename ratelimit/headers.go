package ratelimit

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// policyHeader describes the rules, as in "api";q=100;w=60. A window must be whole
// seconds, so the quota is scaled to match: 5 in 100 ms is sent as 50 in a second.
// A calendar has no fixed window, so it is sent with none.
func policyHeader(rules []Rule) string {
	const maxInteger = 999_999_999_999_999 // in a structured field
	items := make([]string, len(rules))
	for i, r := range rules {
		if r.Algorithm.followsCalendar() {
			items[i] = fmt.Sprintf("%q;q=%d", r.Name, r.Limit.Count)
			continue
		}
		window := secondsUp(r.Limit.Per)
		quota := mulDiv(int64(r.Limit.Count), window*int64(time.Second), int64(r.Limit.Per))
		items[i] = fmt.Sprintf("%q;q=%d;w=%d", r.Name, min(quota, maxInteger), window)
	}
	return strings.Join(items, ", ")
}

// remainingHeader tells what is left under each rule, as in "api";r=50;t=30. For a rule
// that refused, t is the time until it would admit the request, to agree with Retry-After.
func remainingHeader(rules []Rule, perRule []Decision) string {
	b := make([]byte, 0, 128)
	for i, d := range perRule {
		if i > 0 {
			b = append(b, ", "...)
		}
		b = append(b, '"')
		b = append(b, rules[i].Name...)
		b = append(b, `";r=`...)
		b = strconv.AppendInt(b, int64(d.Remaining), 10)
		b = append(b, ";t="...)
		b = strconv.AppendInt(b, secondsUp(cmp.Or(d.RetryAfter, d.ResetAfter)), 10)
	}
	return string(b)
}

// secondsUp rounds d up to whole seconds.
func secondsUp(d time.Duration) int64 { return int64((d + time.Second - 1) / time.Second) }
