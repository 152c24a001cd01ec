package osmfile

import (
	"slices"
	"strings"
)

// An access says who may use a way or pass a node. A greater one admits more.
type access uint8

const (
	closed      access = iota
	private            // for those whom the owner lets in
	destination        // for anyone whose trip begins or ends there
	open
)

// parseAccess reads one value or a list, which admits as much as any of its values.
func parseAccess(value string) (a access, known bool) {
	if value == "" {
		return closed, false
	}
	for part := range strings.SplitSeq(value, ";") {
		switch strings.TrimSpace(part) {
		case "yes", "designated", "official", "permissive", "public", "discouraged", "dismount", "optional_sidepath":
			a = open
		case "destination", "customers":
			a = max(a, destination)
		case "private", "residents":
			a = max(a, private)
		case "no", "permit", "restricted", "delivery", "agricultural", "forestry", "military", "emergency",
			"psv", "bus", "taxi", "use_sidepath":
		default:
			continue
		}
		known = true
	}
	return a, known
}

// accessOf returns the vehicle's access in a direction, which is ":forward", ":backward" or
// empty. The most specific tag with a known value decides. If there is none, untagged does.
// The plain access tag can open only what generalOpens allows: access=yes on a footway
// welcomes walkers, not cars.
func (p *Profile) accessOf(t tags, direction string, untagged access, generalOpens bool) access {
	limit := open // the least that a conditional tag leaves
	for i := range len(p.Modes) + 1 {
		mode := "access"
		if i < len(p.Modes) {
			mode = p.Modes[i]
		} else if !generalOpens {
			limit = min(limit, untagged)
		}
		for _, suffix := range [...]string{direction, ""} {
			for _, value := range p.conditionalValues(t[mode+suffix+":conditional"]) {
				if a, known := parseAccess(value); known {
					limit = min(limit, a)
				}
			}
			if a, known := parseAccess(t[mode+suffix]); known {
				return min(limit, a)
			}
		}
	}
	return min(limit, untagged)
}

// nodeAccess returns who may pass a node.
func (p *Profile) nodeAccess(t tags) access {
	barrier := t["barrier"]
	if barrier == "" && t["highway"] == "crossing" {
		return open // its access tags are about crossing the road, not about going along it
	}
	if !p.fits(t) {
		return closed
	}
	if t["locked"] == "yes" {
		return min(private, p.barrierAccess(t, barrier))
	}
	return p.barrierAccess(t, barrier)
}

func (p *Profile) barrierAccess(t tags, barrier string) access {
	if barrier == "" || slices.Contains(p.Barriers, barrier) {
		return p.accessOf(t, "", open, true)
	}
	a := p.accessOf(t, "", closed, true)
	if a == private {
		return closed // a visitor cannot move a private bollard
	}
	return a
}

// directions applies the one-way rules.
func (p *Profile) directions(t tags) (along, against bool) {
	along, against = true, true
	// apply narrows the directions by one key and its conditional form, and reports whether
	// the key has a known value.
	apply := func(value, conditional string) bool {
		for _, v := range p.conditionalValues(conditional) {
			forward, backward, _ := parseOneway(v)
			along, against = along && forward, against && backward
		}
		forward, backward, known := parseOneway(value)
		along, against = along && forward, against && backward
		return known
	}
	for _, mode := range p.Modes {
		if apply(t["oneway:"+mode], t["oneway:"+mode+":conditional"]) {
			return along, against
		}
		if mode == "bicycle" && hasContraflowLane(t) {
			return along, against
		}
	}
	if apply(t["oneway"], t["oneway:conditional"]) {
		return along, against
	}
	implied := t["highway"] == "motorway" || isRoundabout(t)
	return along, against && !implied
}

func parseOneway(value string) (along, against, known bool) {
	switch value {
	case "yes", "true", "1":
		return true, false, true
	case "-1", "reverse":
		return false, true, true
	case "no", "false", "0", "alternating":
		return true, true, true
	case "reversible": // by the time of day, so neither direction is safe
		return false, false, true
	}
	return true, true, false
}

func isRoundabout(t tags) bool { return t["junction"] == "roundabout" || t["junction"] == "circular" }

// hasContraflowLane reports a lane or track on which bicycles ride against a one-way road.
func hasContraflowLane(t tags) bool {
	against := "-1"
	if t["oneway"] == "-1" {
		against = "yes"
	}
	for _, key := range [...]string{"cycleway", "cycleway:left", "cycleway:right"} {
		if strings.HasPrefix(t[key], "opposite") || t[key+":oneway"] == against || t[key+":oneway"] == "no" {
			return true
		}
	}
	return false
}
