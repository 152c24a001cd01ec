package ratelimit_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/ratelimit"
)

func TestCalendarEnds(t *testing.T) {
	const day, month = ratelimit.CalendarDay, ratelimit.CalendarMonth
	for _, c := range []struct {
		algorithm     ratelimit.Algorithm
		zone, at, end string
	}{
		{day, "Asia/Dhaka", "2027-01-01T00:00:00+06:00", "2027-01-02T00:00:00+06:00"},
		{day, "America/New_York", "2024-03-10T00:00:00-05:00", "2024-03-11T00:00:00-04:00"},  // 23 hours
		{day, "America/New_York", "2024-11-03T00:00:00-04:00", "2024-11-04T00:00:00-05:00"},  // 25 hours
		{day, "America/Sao_Paulo", "2018-11-03T12:00:00-03:00", "2018-11-04T01:00:00-02:00"}, // no midnight
		{day, "America/Havana", "2024-11-02T12:00:00-04:00", "2024-11-03T00:00:00-04:00"},    // two midnights
		{day, "Pacific/Apia", "2011-12-29T12:00:00-10:00", "2011-12-31T00:00:00+14:00"},      // no 30 December
		{day, "Europe/London", "2040-12-31T12:00:00Z", "2041-01-01T00:00:00Z"},
		{month, "UTC", "2028-01-31T23:59:59.999999999Z", "2028-02-01T00:00:00Z"},
		{month, "UTC", "2028-02-01T00:00:00Z", "2028-03-01T00:00:00Z"},
		{month, "Europe/Berlin", "2026-10-01T00:00:00+02:00", "2026-11-01T00:00:00+01:00"},
		{month, "America/Asuncion", "2023-09-15T00:00:00-04:00", "2023-10-01T01:00:00-03:00"},
	} {
		at := must(time.Parse(time.RFC3339Nano, c.at)).In(must(time.LoadLocation(c.zone)))
		end := must(time.Parse(time.RFC3339, c.end))
		m := must(ratelimit.NewMeter(ratelimit.Limit{Count: 1}, c.algorithm))
		require.True(t, must(m.AllowN(at, 1)).Allowed)
		require.Equal(t, end.Sub(at), must(m.AllowN(at, 1)).RetryAfter, c)
		require.False(t, must(m.AllowN(end.Add(-1), 1)).Allowed, c)
		require.True(t, must(m.AllowN(end, 1)).Allowed, c)
		require.False(t, must(m.AllowN(at, 1)).Allowed, "a clock that steps back")
	}
}
