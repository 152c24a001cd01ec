package osmfile

import (
	"strings"
	"time"
)

const (
	foot = 0.3048 // metres
	inch = 0.0254 // metres
)

var (
	unitMeters = map[string]float64{"": 1, "m": 1, "cm": 0.01, "ft": foot, "'": foot, "in": inch, `"`: inch}
	unitTonnes = map[string]float64{"": 1, "t": 1, "kg": 0.001, "st": 0.90718474, "lt": 1.0160469, "lbs": 0.00045359237}
	// The units of an ISO 8601 duration, such as PT1H30M.
	unitSeconds = map[string]float64{"d": 86400, "dt": 86400, "h": 3600, "m": 60, "s": 1}
)

// sizeKeys lists the tags that limit each of a vehicle's dimensions.
var sizeKeys = [...]struct{ key, dimension string }{
	{"maxheight", "height"}, {"maxheight:physical", "height"},
	{"maxwidth", "width"}, {"maxwidth:physical", "width"}, {"width", "width"},
	{"maxlength", "length"}, {"maxweight", "weight"},
}

// dimension returns one of the vehicle's dimensions and its units, or no units for another name.
func (p *Profile) dimension(name string) (own float64, units map[string]float64) {
	switch name {
	case "height":
		return p.Height, unitMeters
	case "width":
		return p.Width, unitMeters
	case "length":
		return p.Length, unitMeters
	case "weight":
		return p.Weight, unitTonnes
	}
	return 0, nil
}

// fits reports whether the vehicle is within the size and weight limits of a way or a node.
func (p *Profile) fits(t tags) bool {
	for _, size := range sizeKeys {
		own, units := p.dimension(size.dimension)
		exceeds := func(value string) bool {
			limit := parseMeasure(value, units)
			return limit > 0 && own > limit
		}
		if exceeds(t[size.key]) {
			return false
		}
		for _, value := range p.conditionalValues(t[size.key+":conditional"]) {
			if exceeds(value) {
				return false
			}
		}
	}
	return true
}

// parseMeasure adds up numbers with units, such as 3.5, "2 t" or 6'7". It returns 0 for any
// other value, such as "none" or "default".
func parseMeasure(value string, units map[string]float64) float64 {
	const digits = "0123456789.,"
	total := 0.0
	for rest := strings.ToLower(strings.TrimSpace(value)); rest != ""; {
		afterNumber := strings.TrimLeft(rest, digits)
		number := rest[:len(rest)-len(afterNumber)]
		unitEnd := strings.IndexAny(afterNumber, digits)
		if unitEnd < 0 {
			unitEnd = len(afterNumber)
		}
		unit := units[strings.TrimSpace(afterNumber[:unitEnd])]
		if number == "" || unit == 0 {
			return 0
		}
		total += parseDecimal(number) * unit
		rest = afterNumber[unitEnd:]
	}
	return total
}

// parseDecimal reads a number whose comma may be a decimal point (2,5) or group digits (10,000).
func parseDecimal(s string) float64 {
	if _, fraction, _ := strings.Cut(s, ","); len(fraction) >= 3 {
		return numberOrZero(strings.ReplaceAll(s, ",", ""))
	}
	return numberOrZero(strings.Replace(s, ",", ".", 1))
}

// parseDuration reads a duration tag: minutes, hh:mm, hh:mm:ss or ISO 8601. It returns 0 for
// any other value.
func parseDuration(value string) time.Duration {
	value = strings.TrimSpace(value)
	var seconds float64
	switch parts := strings.Split(value, ":"); {
	case strings.HasPrefix(value, "P"):
		seconds = parseMeasure(strings.TrimLeft(value, "PT"), unitSeconds)
	case len(parts) == 1:
		seconds = 60 * numberOrZero(value)
	case len(parts) == 2:
		seconds = 3600*numberOrZero(parts[0]) + 60*numberOrZero(parts[1])
	case len(parts) == 3:
		seconds = 3600*numberOrZero(parts[0]) + 60*numberOrZero(parts[1]) + numberOrZero(parts[2])
	}
	const month = 31 * 86400 // longer than any crossing
	if !(seconds > 0 && seconds < month) {
		return 0
	}
	return time.Duration(seconds * float64(time.Second))
}
