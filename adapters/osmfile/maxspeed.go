package osmfile

import (
	"strconv"
	"strings"
)

const (
	mph  = 1.609344 // km/h
	knot = 1.852    // km/h

	kmhPerMeterPerSecond = 3.6

	walkKMH      = 6
	unlimitedKMH = 130
	// A limit outside this range is a mapping mistake.
	minKMH, maxKMH = 1, 300
)

var unitKMH = map[string]float64{"": 1, "km/h": 1, "kmh": 1, "kph": 1, "mph": mph, "knots": knot}

// zoneKMH holds the limits behind codes such as DE:urban: first by country,
// where it differs from the usual, then by zone alone.
var zoneKMH = map[string]float64{
	"at:rural": 100, "de:rural": 100, "ch:rural": 80, "dk:rural": 80, "fi:rural": 80, "fr:rural": 80,
	"nl:rural": 80, "no:rural": 80, "se:rural": 70, "be-vlg:rural": 70,
	"by:urban": 60, "ru:urban": 60, "be-bru:urban": 30,
	"ch:motorway": 120, "be:motorway": 120, "es:motorway": 120, "pt:motorway": 120,
	"ru:motorway": 110, "pl:motorway": 140, "gb:motorway": 70 * mph, "uk:motorway": 70 * mph,
	"at:living_street": walkKMH, "de:living_street": walkKMH,

	"urban": 50, "rural": 90, "trunk": 100, "motorway": 130, "living_street": 20, "bicycle_road": 30,
	"nsl_single": 60 * mph, "nsl_dual": 70 * mph, "nsl_restricted": 30 * mph,
}

// parseMaxspeed returns a limit in km/h. Of a list it takes the lowest. Values
// that name no speed, such as "signals", are not ok.
func parseMaxspeed(value string) (kmh float64, ok bool) {
	if value == "" {
		return 0, false
	}
	for part := range strings.SplitSeq(strings.ToLower(value), ";") {
		limit := parseOneLimit(strings.TrimSpace(part))
		plausible := limit >= minKMH && limit <= maxKMH
		if plausible && (!ok || limit < kmh) {
			kmh, ok = limit, true
		}
	}
	return kmh, ok
}

// parseOneLimit returns a limit in km/h, or 0 for a value that it does not know.
func parseOneLimit(s string) float64 {
	switch s {
	case "":
		return 0
	case "none":
		return unlimitedKMH
	case "walk":
		return walkKMH
	}
	country, zone, isZoneCode := strings.Cut(s, ":")
	if !isZoneCode {
		unit := strings.TrimLeft(s, "0123456789.")
		digits := strings.TrimSuffix(s, unit)
		return numberOrZero(digits) * unitKMH[strings.TrimSpace(unit)]
	}
	if kmh, ok := zoneKMH[s]; ok {
		return kmh
	}
	if kmh, ok := zoneKMH[zone]; ok {
		return kmh
	}
	n := numberOrZero(strings.TrimPrefix(strings.TrimPrefix(zone, "zone"), ":")) // DE:zone30, DE:zone:30, DE:30
	if country == "gb" || country == "uk" || country == "us" {
		return n * mph
	}
	return n
}

func numberOrZero(s string) float64 {
	n, err := strconv.ParseFloat(s, 64)
	if err != nil {
		return 0
	}
	return n
}
