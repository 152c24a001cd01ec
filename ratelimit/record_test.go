package ratelimit_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/ratelimit"
)

const slidingRecord = `{"v":1,"algorithm":1,"count":5,"per":60000000000,"burst":5,"changed":10000000000,` +
	`"full":70000000000,"n":3,"history":[[60000000000,2],[70000000000,1]]}`

func TestRecordFormat(t *testing.T) {
	rule := ratelimit.Rule{Limit: ratelimit.Limit{Count: 5, Per: time.Minute}, Algorithm: ratelimit.SlidingWindow}
	var written, read ratelimit.Record
	must(written.Take(rule, time.Unix(0, 0), 2))
	must(written.Take(rule, time.Unix(10, 0), 1))
	require.Equal(t, 4, must(written.Peek(rule, time.Unix(60, 0), 1)).Remaining)
	require.JSONEq(t, slidingRecord, string(must(written.MarshalText())))

	require.NoError(t, read.UnmarshalText([]byte(slidingRecord)))
	require.Equal(t, 50*time.Second, must(read.Peek(rule, time.Unix(1, 0), 3)).RetryAfter, "time does not go back")
	require.Equal(t, time.Unix(70, 0), read.FullAt())

	_, err := read.Take(ratelimit.Rule{Limit: rule.Limit}, time.Unix(10, 0), 1)
	require.ErrorIs(t, err, ratelimit.ErrInvalid)
	_, err = read.Take(rule, time.Time{}, 1)
	require.ErrorIs(t, err, ratelimit.ErrInvalid)
}

// A damaged record is refused, or else gives answers within the limit.
func FuzzRecord(f *testing.F) {
	f.Add(slidingRecord)
	f.Add(`{"v":1,"algorithm":1,"count":5,"per":1,"burst":5,"full":9,"n":5}`)
	f.Add(`{"v":1,"algorithm":0,"count":5,"per":1,"burst":5,"full":9000000000000000000}`)
	f.Add(`{"v":1,"algorithm":0,"count":3,"per":10,"burst":3,"full":7,"n":1}`)
	f.Add(`{"v":1,"algorithm":2,"count":5,"per":1,"burst":5,"full":9,"n":-1}`)
	f.Add(`{"v":1,"algorithm":3,"count":5,"burst":5,"changed":9223372036854775807,"full":9,"n":1}`)
	f.Fuzz(func(t *testing.T, text string) {
		for a := ratelimit.TokenBucket; a <= ratelimit.CalendarMonth; a++ {
			var r ratelimit.Record
			if err := r.UnmarshalText([]byte(text)); err != nil {
				require.NotErrorIs(t, err, ratelimit.ErrInvalid)
				return
			}
			rule := ratelimit.Rule{Limit: ratelimit.Limit{Count: 4}, Algorithm: a}
			if a < ratelimit.CalendarDay {
				rule.Limit.Per = time.Second
			}
			require.NoError(t, r.Refund(time.Unix(0, 1), 1))
			d, _ := r.Take(rule, time.Unix(0, 2), 2)
			require.True(t, d.Remaining >= 0 && d.Remaining <= 4, d)
		}
	})
}
