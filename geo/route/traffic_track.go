package route

import (
	"math"

	"github.com/gathuni/gathuni/geo"
)

// A parked car's GPS position drifts by metres between pings, which looks just like a crawl.
// What tells them apart is that a crawl gets somewhere. So movement is measured from an
// anchor, an earlier position that is kept until the vehicle is well away from it.
const (
	driftMeters      = 20     // farther than a parked car's position drifts
	maxStepMillis    = 60_000 // a vehicle that takes longer to go that far is parked
	minHeadingMeters = 5      // far enough to give a heading, if the speed is reported
	stillSpeed       = 0.3    // metres a second
)

// A track is what is remembered of a vehicle. Times are Unix milliseconds.
type track struct {
	last, anchor     geo.Point
	lastAt, anchorAt int64
	pings            int // since the anchor
	parked           bool
}

// A movement is the speed and heading that some pings show. With no pings it shows nothing.
type movement struct {
	speed, heading float64
	pings          int
}

// reanchor starts the track afresh at p.
func (t *track) reanchor(p Ping, parked bool) {
	at := p.At.UnixMilli()
	*t = track{last: p.Point, anchor: p.Point, lastAt: at, anchorAt: at, parked: parked}
}

// advance moves the track on to p, and returns what that shows.
func (t *track) advance(p Ping, topSpeed float64) movement {
	at := p.At.UnixMilli()
	if at <= t.lastAt {
		return movement{}
	}
	stepMeters := geo.Distance(t.last, p.Point)
	stepSeconds := float64(at-t.lastAt) / 1000
	if at-t.lastAt > maxStepMillis { // the first ping, or the first after a silence
		stayedPut := t.lastAt != 0 && stepMeters < driftMeters
		t.reanchor(p, stayedPut)
		stepMeters = 0
	}

	if p.Speed > topSpeed || stepMeters > topSpeed*stepSeconds+driftMeters { // a GPS fault
		t.reanchor(p, t.parked)
		return movement{}
	}
	still := p.Speed < stillSpeed
	if math.IsNaN(p.Speed) {
		still = at > t.anchorAt && stepMeters < stillSpeed*stepSeconds
	}
	if still || at-t.anchorAt > maxStepMillis {
		t.reanchor(p, true)
		return movement{}
	}
	t.last, t.lastAt = p.Point, at
	t.pings++

	// What the ping does not report is worked out from the anchor, once that is far enough.
	move := movement{speed: p.Speed, heading: p.Heading, pings: 1}
	fromAnchor := geo.Distance(t.anchor, p.Point)
	if math.IsNaN(move.heading) && fromAnchor >= minHeadingMeters {
		move.heading = compassHeading(t.anchor, p.Point)
	}
	wasParked := t.parked
	if fromAnchor >= driftMeters {
		if math.IsNaN(move.speed) {
			// The time since the anchor may begin with a wait, which the last step leaves out.
			meanSpeed := fromAnchor * 1000 / float64(at-t.anchorAt)
			move.speed = max(meanSpeed, stepMeters/stepSeconds)
			move.pings = t.pings
		}
		t.reanchor(p, false)
	}
	// Pulling away from a parking place says nothing of the road.
	if wasParked || math.IsNaN(move.speed) || move.speed > topSpeed || math.IsNaN(move.heading) {
		return movement{}
	}
	return move
}

// compassHeading returns the direction from a to a nearby b, in degrees
// clockwise from north.
func compassHeading(a, b geo.Point) float64 {
	north := b.Lat - a.Lat
	east := math.Remainder(b.Lng-a.Lng, 360) * math.Cos(a.Lat*radiansPerDegree)
	return math.Atan2(east, north) / radiansPerDegree
}
