// Package calendar finds where days and months end in a time zone.
//
// [time.Date] cannot be asked for the next midnight: where daylight saving skips or
// repeats midnight, it may answer with a time an hour to either side. So this package
// searches for the first second that has a later date.
package calendar

import (
	"sort"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// NextDay returns when the day after t's begins, in t's location.
func NextDay(t time.Time) time.Time {
	day := t.Day()
	return first(t, 3*secondsPerDay, func(later time.Time) bool { return later.Day() != day })
}

// NextMonth returns when the month after t's begins, in t's location.
func NextMonth(t time.Time) time.Time {
	month := t.Month()
	return first(t, 33*secondsPerDay, func(later time.Time) bool { return later.Month() != month })
}

// first returns the first whole second after t that has changed, within so many seconds.
func first(t time.Time, seconds int, changed func(time.Time) bool) time.Time {
	after := func(i int) time.Time { return time.Unix(t.Unix()+int64(i), 0).In(t.Location()) }
	return after(sort.Search(seconds, func(i int) bool { return changed(after(i)) }))
}
