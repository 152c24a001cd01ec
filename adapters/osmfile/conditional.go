package osmfile

import "strings"

// A conditional tag holds values that apply under conditions, as in
//
//	motor_vehicle:conditional = no @ (Mo-Fr 07:00-09:00; Sa); destination @ weight>7.5
//
// A graph has no clock, and its routes must be legal whenever they are driven. So a condition
// counts as true unless it is about the vehicle and is false for it, and callers use these
// values only to close a road or a turn, never to open one.

// conditionalValues returns the values of a conditional tag that may apply to the vehicle.
func (p *Profile) conditionalValues(tag string) []string {
	var values []string
	for tag != "" {
		value, rest, ok := strings.Cut(tag, "@")
		if !ok {
			break
		}
		end := endOfCondition(rest)
		if p.mayMeet(rest[:end]) {
			values = append(values, strings.TrimSpace(value))
		}
		tag = strings.TrimPrefix(rest[end:], ";")
	}
	return values
}

// endOfCondition returns where the condition at the start of s ends: at the last semicolon
// before the next value. It may have semicolons of its own.
func endOfCondition(s string) int {
	beforeNext, _, more := strings.Cut(s, "@")
	semicolon := strings.LastIndex(beforeNext, ";")
	if !more || semicolon < 0 {
		return len(s)
	}
	return semicolon
}

// mayMeet reports whether a condition can ever hold for the vehicle.
func (p *Profile) mayMeet(condition string) bool {
	for part := range strings.SplitSeq(strings.ToLower(condition), " and ") {
		part = strings.Trim(part, " ()")
		operator := strings.IndexAny(part, "<>")
		if operator < 0 {
			continue
		}
		own, units := p.dimension(strings.TrimSpace(part[:operator]))
		boundText, orEqual := strings.CutPrefix(part[operator+1:], "=")
		bound := parseMeasure(boundText, units)
		if bound == 0 {
			continue // not understood
		}
		holds := part[operator] == '<' && own < bound || part[operator] == '>' && own > bound || orEqual && own == bound
		if !holds {
			return false
		}
	}
	return true
}
