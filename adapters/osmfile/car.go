package osmfile

import "strings"

// tags are the tags of one way.
type tags map[string]string

// classKMH is the speed on each class of car road where no limit is mapped.
var classKMH = map[string]float64{
	"motorway": 100, "motorway_link": 60,
	"trunk": 70, "trunk_link": 50,
	"primary": 55, "primary_link": 40,
	"secondary": 45, "secondary_link": 35,
	"tertiary": 35, "tertiary_link": 30,
	"unclassified": 30, "residential": 25, "road": 20, "service": 15, "living_street": 10,
}

// byPermissionKMH lists the classes that a car uses only where a tag for
// vehicles lets it.
var byPermissionKMH = map[string]float64{
	"track": 15, "busway": 25, "pedestrian": 10, "path": 10, "cycleway": 10, "footway": 10, "bridleway": 10,
}

// accessKeys is the access hierarchy for a car, most specific first.
var accessKeys = []string{"motorcar", "motor_vehicle", "vehicle", "access"}

// carSpeeds returns a car's speed along and against the way in m/s, or 0 for a
// closed direction.
func (t tags) carSpeeds() (forward, backward float64) {
	kmh, carRoad := classKMH[t["highway"]]
	if !carRoad {
		kmh = byPermissionKMH[t["highway"]]
	}
	if kmh == 0 || t["area"] == "yes" || t["impassable"] == "yes" || t["smoothness"] == "impassable" {
		return 0, 0
	}
	along, against := t.directions()
	if along && t.admitsCars(":forward", carRoad) {
		forward = t.speedLimit(":forward", kmh) / kmhPerMeterPerSecond
	}
	if against && t.admitsCars(":backward", carRoad) {
		backward = t.speedLimit(":backward", kmh) / kmhPerMeterPerSecond
	}
	return forward, backward
}

// speedLimit returns the most specific known limit for a direction, in km/h.
func (t tags) speedLimit(direction string, defaultKMH float64) float64 {
	for _, key := range []string{"maxspeed:motorcar" + direction, "maxspeed:motorcar", "maxspeed" + direction, "maxspeed"} {
		if kmh, ok := parseMaxspeed(t[key]); ok {
			return kmh
		}
	}
	return defaultKMH
}

// admitsCars lets the most specific access tag with a known value decide.
func (t tags) admitsCars(direction string, carRoad bool) bool {
	for _, key := range accessKeys {
		for _, value := range []string{t[key+direction], t[key]} {
			if open, known := parseAccess(value); known {
				// access=yes on a footway welcomes walkers, not cars.
				return open && (carRoad || key != "access")
			}
		}
	}
	return carRoad && t["service"] != "emergency_access"
}

// parseAccess reads one value or a list, which is open if any of it is.
func parseAccess(value string) (open, known bool) {
	for part := range strings.SplitSeq(value, ";") {
		switch strings.TrimSpace(part) {
		case "yes", "designated", "official", "permissive", "destination", "customers", "discouraged":
			return true, true
		case "no", "private", "permit", "restricted", "residents", "delivery", "agricultural", "forestry",
			"military", "emergency", "psv", "bus":
			known = true
		}
	}
	return false, known
}

// directions applies the one-way rules.
func (t tags) directions() (along, against bool) {
	for _, key := range []string{"oneway:motorcar", "oneway:motor_vehicle", "oneway:vehicle", "oneway"} {
		switch t[key] {
		case "yes", "true", "1":
			return true, false
		case "-1", "reverse":
			return false, true
		case "no", "false", "0", "alternating":
			return true, true
		case "reversible": // by the time of day, so neither direction is safe
			return false, false
		}
	}
	implied := t["highway"] == "motorway" || t["junction"] == "roundabout" || t["junction"] == "circular"
	return true, !implied
}
