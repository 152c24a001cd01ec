package pagination

import (
	"database/sql/driver"
	"fmt"
	"reflect"
	"strings"
	"time"
)

// TimeText is a SQLite time as its row stores it. Use it in a key in place of a
// [time.Time], and fill it from a cast:
//
//	SELECT id, created_at, CAST(created_at AS TEXT) FROM posts WHERE ...
//
// SQLite has no time type, and compares whatever was stored. CURRENT_TIMESTAMP
// stores "2024-03-07 10:03:34", but a driver sends that same time.Time back as
// "2024-03-07 10:03:34 +0000 UTC" or "2024-03-07 10:03:34+00:00". The key would
// then differ from its own row, and pages would skip or repeat rows. The stored
// text always equals itself, and an index on the column still serves the seek.
//
// Rows come in the order of that text, which is the order of time if they were
// all written in one zone.
type TimeText string

// Scan implements [database/sql.Scanner]. It refuses a value that was selected
// without the cast, and that the driver has therefore parsed.
func (t *TimeText) Scan(src any) error {
	switch src := src.(type) {
	case string:
		*t = TimeText(src)
	case []byte:
		*t = TimeText(src)
	default:
		return fmt.Errorf("%w: a TimeText cannot be read from a %T; select CAST(column AS TEXT)", ErrInvalid, src)
	}
	return nil
}

// exceptOnSQLite returns a condition that is always true on Postgres and MySQL, and
// that SQLite refuses with an error that quotes the advice. A dialect does not say
// which database it is for, but only SQLite lacks standard SQL's N'text' literal.
func exceptOnSQLite(column string) string {
	column = strings.ReplaceAll(column, "'", "''") // an expression may hold quotes
	return "N'SQLite cannot page by a time.Time: select CAST(" + column + " AS TEXT) into a pagination.TimeText, " +
		"and use that in the key' IS NOT NULL"
}

func (t term) isTime() bool { return isTime(t.value) }

// isTime reports whether v reaches the driver as a time.
func isTime(v any) bool {
	converted, _ := driver.DefaultParameterConverter.ConvertValue(v)
	_, ok := converted.(time.Time)
	return ok
}

// holdsTime finds a time column before the first page, when there is no key yet to look at.
func (c Column[K]) holdsTime() bool {
	var sample K
	removeNulls(reflect.ValueOf(&sample).Elem(), 0)
	return c.probe(sample, isTime)
}

// removeNulls makes a zero value's pointers non-nil, and sets its booleans, such as
// the Valid of a [database/sql.NullTime].
func removeNulls(v reflect.Value, pointersFollowed int) {
	const maxPointers = 3 // a type may point to itself
	switch {
	case !v.CanSet():
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.Pointer && pointersFollowed < maxPointers:
		v.Set(reflect.New(v.Type().Elem()))
		removeNulls(v.Elem(), pointersFollowed+1)
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			removeNulls(field, pointersFollowed)
		}
	}
}
