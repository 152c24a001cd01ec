package workload

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/gathuni/gathuni/geo"
)

// A Ping is one report of a vehicle's position.
type Ping struct {
	ID    string
	Point geo.Point
	At    time.Time
}

var pingColumns = []column{
	{"id", [][]string{
		{"vehicleid"}, {"driverid"}, {"taxiid", "busid", "carid", "cabid", "truckid", "bikeid"}, {"deviceid"},
		{"vehicle"}, {"driver"}, {"id"},
	}},
	{"lat", [][]string{{"latitude", "lat"}}},
	{"lng", [][]string{{"longitude", "lng", "lon", "long"}}},
	{"timestamp", [][]string{{"timestamp"}, {"ts"}, {"datetime"}, {"time"}}},
}

var pingTable = tableFormat{
	rowsAre:       "pings",
	headerAdvice:  "name the columns id, lat, lng and timestamp",
	commentMarks:  "#",
	chooseColumns: func(h header) ([]int, error) { return h.choose(pingColumns...) },
}

// ReadPings reads a table with one ping a row, and returns the pings in file order.
//
// The header names an id (vehicle_id, driver_id or id), a latitude (lat), a
// longitude (lng or lon) and a timestamp (ts or time). A coordinate may have a
// decimal comma. A time is ISO 8601, read as UTC if it has no zone, or Unix seconds
// or milliseconds. A number that is more likely a date, such as a spreadsheet's
// 45358.419 or 20240307, is refused.
func ReadPings(ctx context.Context, r io.Reader) ([]Ping, error) {
	var pings []Ping
	err := readTable(ctx, r, pingTable, func(r row) error {
		ping, err := parsePing(r.values[0], r.values[1], r.values[2], r.values[3])
		pings = append(pings, ping)
		return err
	})
	if err != nil {
		return nil, err
	}
	return pings, nil
}

func parsePing(id, lat, lng, at string) (p Ping, err error) {
	if id == "" {
		return p, errors.New("the id is empty")
	}
	p.ID = strings.Clone(id) // so that the rest of its line can be freed
	if p.Point.Lat, err = parseDegrees("latitude", lat); err != nil {
		return p, err
	}
	if p.Point.Lng, err = parseDegrees("longitude", lng); err != nil {
		return p, err
	}
	if p.At, err = parseTime(at); err != nil {
		return p, err
	}
	return p, p.Point.Validate()
}

// numberSpelling rewrites a decimal comma and a typographic minus.
var numberSpelling = strings.NewReplacer(",", ".", "\u2212", "-")

func parseDegrees(name, text string) (float64, error) {
	degrees, err := strconv.ParseFloat(numberSpelling.Replace(text), 64)
	if err != nil {
		return 0, fmt.Errorf("%s %.40q is not a number of degrees; write it like -97.7334", name, text)
	}
	return degrees, nil
}

const timeAdvice = "write it like 2015-03-07T10:03:34Z"

// unixNumber leaves out exponents: a spreadsheet that writes 1.42574E+09 has dropped the last digits.
var unixNumber = regexp.MustCompile(`^\d{1,13}(\.\d+)?$`)

func parseTime(text string) (time.Time, error) {
	if unixNumber.MatchString(text) {
		return parseUnixTime(text)
	}
	iso := strings.TrimSuffix(strings.ToUpper(text), " UTC")
	iso = strings.Replace(iso, " ", "T", 1)
	iso = strings.ReplaceAll(iso, " ", "")
	iso = strings.ReplaceAll(iso, "/", "-")
	for _, zone := range []string{"Z07:00", "", "Z0700", "Z07"} {
		for _, clock := range []string{"15:04:05", "15:04"} {
			if t, err := time.Parse("2006-01-02T"+clock+zone, iso); err == nil {
				return t.UTC(), nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("time %.40q is not ISO 8601 or Unix seconds; %s", text, timeAdvice)
}

// compactDate matches 20240307 and 202403071003. As Unix times, both are before 1977.
var compactDate = regexp.MustCompile(`^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d{4})?$`)

func parseUnixTime(text string) (time.Time, error) {
	const (
		// A spreadsheet counts days from 1900. These are the years 1970 and 2100.
		firstSerialDay, lastSerialDay = 25_569, 73_051
		// As seconds, this is in the year 5138; as milliseconds, in 1973.
		leastMillis = 1e11
	)
	n, _ := strconv.ParseFloat(text, 64) // unixNumber has matched
	switch {
	case n >= firstSerialDay && n <= lastSerialDay:
		return time.Time{}, fmt.Errorf("time %q looks like a spreadsheet's date; %s", text, timeAdvice)
	case compactDate.MatchString(text):
		return time.Time{}, fmt.Errorf("time %q looks like a date without its dashes; %s", text, timeAdvice)
	case n < leastMillis:
		n *= 1000
	}
	return time.UnixMilli(int64(math.Round(n))).UTC(), nil
}
