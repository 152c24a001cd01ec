package dispatch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gathuni/gathuni/tripfsm"
)

// whyChosen explains the choice of the first of ranked. Riders and drivers may
// read it, so it names nobody.
func (a *attempt) whyChosen(ranked []candidate, radius float64) string {
	best := ranked[0]
	among := "the only " + a.driverNoun()
	if len(ranked) > 1 {
		among = fmt.Sprintf("the fastest of %d %ss weighed", len(ranked), a.driverNoun())
	}
	parts := []string{fmt.Sprintf("ETA %v from %s away, %s within %s",
		best.eta.Round(time.Second), distance(best.Meters), among, distance(radius))}

	nearest := slices.MinFunc(ranked, func(x, y candidate) int { return cmp.Compare(x.Meters, y.Meters) })
	if nearest.Meters < best.Meters {
		parts = append(parts, fmt.Sprintf("a nearer one, %s away, would take %v",
			distance(nearest.Meters), nearest.eta.Round(time.Second)))
	} else if len(ranked) > 1 {
		parts = append(parts, "none of them was nearer")
	}
	if n := len(a.trip.Asked); n > 0 {
		parts = append(parts, fmt.Sprintf("%d asked before", n))
	}
	if a.taken > 0 {
		parts = append(parts, fmt.Sprintf("%d held by other trips", a.taken))
	}
	if a.etaDown {
		parts = append(parts, "times are straight-line guesses, as routing failed")
	}
	return strings.Join(parts, "; ")
}

func (d *Dispatcher) whyNobody(t tripfsm.Trip) string {
	if len(t.Asked) > 0 {
		return fmt.Sprintf("no driver took the trip; %d asked", len(t.Asked))
	}
	return fmt.Sprintf("no %s was found within %s in %v", d.driverNoun(), distance(d.opts.widestRadius()), d.opts.Timeout)
}

// driverNoun names the drivers who were considered.
func (d *Dispatcher) driverNoun() string {
	if d.opts.Suits != nil {
		return "suitable free driver"
	}
	return "free driver"
}

func distance(meters float64) string {
	if meters < 999.5 {
		return fmt.Sprintf("%.0f m", meters)
	}
	return fmt.Sprintf("%.1f km", meters/1000)
}
