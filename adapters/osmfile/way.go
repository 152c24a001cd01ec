package osmfile

import (
	"time"

	"github.com/gathuni/gathuni/geo/route"
)

// A road is a way that the vehicle may use, with what its tags say.
type road struct {
	route.Way
	access     [2]access     // forward and backward
	crossing   time.Duration // of a ferry or a car train, if mapped
	roundabout bool
	nodeIndex  []int32 // by point: its place in the nodeTable
}

// readTags returns the road that a way's tags describe, without its points, and whether the
// vehicle may use it.
func (p *Profile) readTags(t tags) (road, bool) {
	class := t["highway"]
	isCrossing := t["route"] == "ferry" || t["route"] == "shuttle_train"
	if isCrossing {
		class = t["route"]
	}
	kmh, openByDefault := p.Roads[class]
	if !openByDefault {
		kmh = p.ByPermission[class]
	}
	if kmh == 0 || unusable(t) || !p.fits(t) {
		return road{}, false
	}
	// A ferry that is classed as a road, as in ferry=primary, carries that road's traffic.
	openByDefault = openByDefault || class == "ferry" && p.Roads[t["ferry"]] > 0
	untagged := closed
	if openByDefault && t["service"] != "emergency_access" {
		untagged = open
	}
	topKMH := p.speedCap(t)

	var r road
	var speeds [2]float64
	along, against := p.directions(t)
	allowed := [2]bool{along, against}
	for dir, suffix := range [...]string{":forward", ":backward"} {
		if !allowed[dir] || topKMH == 0 {
			continue
		}
		a := p.accessOf(t, suffix, untagged, openByDefault)
		if a == closed || a == private && !openByDefault {
			continue
		}
		r.access[dir] = a
		speeds[dir] = max(min(p.speed(t, suffix, kmh), topKMH)/kmhPerMeterPerSecond, route.MinSpeed)
	}
	inTunnel := t["tunnel"] != "" && t["tunnel"] != "no" && t["tunnel"] != "building_passage"
	r.Way = route.Way{
		Forward: speeds[0], Backward: speeds[1], Class: class, Name: t["name"],
		NoStopping: isCrossing || inTunnel || class == "motorway" || class == "motorway_link" || t["motorroad"] == "yes",
	}
	r.roundabout = isRoundabout(t)
	if isCrossing {
		r.crossing = parseDuration(t["duration"])
	}
	return r, r.access != [2]access{closed, closed}
}

// unusable reports a way that no vehicle can count on all year.
func unusable(t tags) bool {
	for _, key := range [...]string{"area", "impassable", "disused", "abandoned", "winter_road", "ice_road"} {
		if t[key] == "yes" {
			return true
		}
	}
	switch t["construction"] {
	case "", "no", "minor", "widening":
	default:
		return true
	}
	return t["smoothness"] == "impassable" || t["seasonal"] != "" && t["seasonal"] != "no"
}

// speedCap returns the lowest of the speed caps on a way, in km/h.
func (p *Profile) speedCap(t tags) float64 {
	lowest := float64(maxKMH)
	for key, value := range t {
		if kmh, ok := p.SpeedCaps[Tag{key, value}]; ok {
			lowest = min(lowest, kmh)
		}
	}
	return lowest
}

// speed returns the vehicle's speed in one direction in km/h, from the most specific known limit.
func (p *Profile) speed(t tags, direction string, classKMH float64) float64 {
	limit, ok := p.speedLimit(t, direction)
	switch {
	case !ok:
		return classKMH
	case p.LimitShare == 0:
		return min(limit, classKMH)
	}
	return limit * p.LimitShare
}

func (p *Profile) speedLimit(t tags, direction string) (kmh float64, ok bool) {
	for _, mode := range p.Modes {
		for _, suffix := range [...]string{direction, ""} {
			if kmh, ok := parseMaxspeed(t["maxspeed:"+mode+suffix]); ok {
				return kmh, true
			}
		}
	}
	if kmh, ok := parseMaxspeed(t["maxspeed"+direction]); ok {
		return kmh, true
	}
	return parseMaxspeed(t["maxspeed"])
}
