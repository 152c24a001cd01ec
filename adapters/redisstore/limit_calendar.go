package redisstore

import (
	"strconv"
	"strings"
	"time"

	"github.com/gathuni/gathuni/internal/calendar"
	"github.com/gathuni/gathuni/ratelimit"
)

// Redis has the clock but no time zones. So each call sends the ends of the days or
// months around the time that Redis is thought to have, and the script picks by its own
// clock. If that lies outside them, the script changes nothing and fails with "CLOCK" and
// its time. The client then corrects its guess and sends the call again.

// calendarMargin is how far Redis's clock may be behind the guess. The second end is at
// least as far ahead of it, less what daylight saving takes from a day.
const calendarMargin = 12 * time.Hour

// A calendarRule is a day or a month in a time zone.
type calendarRule struct{ rule ratelimit.Rule }

func (r calendarRule) constants(now time.Time) [4]uint64 {
	next := calendar.NextDay
	if r.rule.Algorithm == ratelimit.CalendarMonth {
		next = calendar.NextMonth
	}
	from := now.Add(-calendarMargin).In(r.rule.Zone)
	firstEnd := next(from)
	secondEnd := next(firstEnd)
	micros := func(t time.Time) uint64 { return uint64(max(t.UnixMicro(), 0)) }
	return [4]uint64{uint64(r.rule.Limit.Count), micros(from), micros(firstEnd), micros(secondEnd)}
}

// A calendar's state holds its own end, so it needs no pace.
func (calendarRule) pace() limitPace              { return limitPace{} }
func (r calendarRule) atPace(limitPace) limitRule { return r }

func (calendarRule) price(cost int) mixedNumber { return mixedNumber{whole: uint64(cost)} }

func (r calendarRule) decision(reply limitReply, _ int) ratelimit.Decision {
	used := int(reply.numbers[0])
	left := time.Duration(reply.numbers[1]) * time.Microsecond
	d := ratelimit.Decision{Allowed: reply.allowed, Remaining: max(r.rule.Limit.Count-used, 0), ResetAfter: left}
	if !d.Allowed {
		d.RetryAfter = left
	}
	return d
}

// clockInError returns Redis's time, if err is the script's refusal of a wrong guess.
func clockInError(err error) (time.Time, bool) {
	text, found := strings.CutPrefix(err.Error(), "CLOCK ")
	seconds, parseErr := strconv.ParseInt(text, 10, 64)
	return time.Unix(seconds, 0), found && parseErr == nil
}
