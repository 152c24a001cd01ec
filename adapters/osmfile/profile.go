package osmfile

import (
	"fmt"
	"slices"
	"time"

	"github.com/gathuni/gathuni/geo/route"
)

// A Profile says where one kind of vehicle may go, and how fast. Start from [Car]
// or [Bicycle] and change what differs. Speeds are in km/h, up to 300.
type Profile struct {
	// Modes are the vehicle's keys in OpenStreetMap's access hierarchy, the most
	// specific first and without "access". They select the access, one-way and
	// maxspeed tags and the turn restrictions that apply to it.
	Modes []string

	// Roads gives the usual speed on each class that is open unless a tag closes
	// it. A class is a highway tag, "ferry" or "shuttle_train".
	Roads map[string]float64
	// ByPermission is likewise for the classes that a tag for one of Modes must open.
	ByPermission map[string]float64
	// LimitShare is the share of a mapped speed limit that the vehicle averages,
	// up to 1. With zero, a limit can only lower the speed of the class.
	LimitShare float64
	// SpeedCaps gives the top speed on ways with a tag. Zero closes them.
	SpeedCaps map[Tag]float64

	// Barriers are the values of the barrier tag that the vehicle passes unless
	// a tag says otherwise. Any other barrier stops it unless a tag lets it by.
	Barriers []string
	// Waits gives the mean time lost at nodes with a tag. Of several, the longest counts.
	Waits map[Tag]time.Duration
	// JunctionWait is the mean time lost where the vehicle's road has no priority.
	JunctionWait time.Duration

	// Height, Width and Length are in metres, and Weight in tonnes. Zero fits anywhere.
	Height, Width, Length, Weight float64
}

// A Tag is an OpenStreetMap key and value, such as surface=gravel.
type Tag struct{ Key, Value string }

// openBarriers are those that let both a car and a bicycle by.
var openBarriers = []string{
	"no", "entrance", "gate", "lift_gate", "swing_gate", "sliding_gate", "bump_gate", "sally_port",
	"toll_booth", "border_control", "cattle_grid", "height_restrictor", "kerb",
}

// Car returns the default profile: a large private car. The caller owns the result.
func Car() *Profile {
	return &Profile{
		Modes: []string{"motorcar", "motor_vehicle", "vehicle"},
		Roads: map[string]float64{
			"motorway": 95, "motorway_link": 50,
			"trunk": 75, "trunk_link": 45,
			"primary": 60, "primary_link": 35,
			"secondary": 50, "secondary_link": 30,
			"tertiary": 40, "tertiary_link": 25,
			"unclassified": 28, "residential": 25, "road": 20, "service": 15, "living_street": 10,
			"shuttle_train": 50,
		},
		ByPermission: map[string]float64{
			"track": 15, "busway": 25, "pedestrian": 10, "path": 10, "cycleway": 10, "footway": 10, "bridleway": 10,
			"ferry": 15,
		},
		LimitShare: 0.8,
		SpeedCaps: map[Tag]float64{
			{"surface", "compacted"}: 55, {"surface", "fine_gravel"}: 50, {"surface", "paving_stones"}: 40,
			{"surface", "sett"}: 35, {"surface", "gravel"}: 35, {"surface", "unpaved"}: 35,
			{"surface", "cobblestone"}: 25, {"surface", "unhewn_cobblestone"}: 20, {"surface", "pebblestone"}: 25,
			{"surface", "dirt"}: 25, {"surface", "earth"}: 25, {"surface", "ground"}: 25,
			{"surface", "grass"}: 15, {"surface", "sand"}: 15, {"surface", "mud"}: 8,
			{"tracktype", "grade3"}: 20, {"tracktype", "grade4"}: 15, {"tracktype", "grade5"}: 10,
			{"smoothness", "bad"}: 35, {"smoothness", "very_bad"}: 15,
			{"smoothness", "horrible"}: 0, {"smoothness", "very_horrible"}: 0,
			{"ford", "yes"}: 8, {"hov", "designated"}: 0,
		},
		Barriers: slices.Clone(openBarriers),
		Waits: map[Tag]time.Duration{
			{"highway", "traffic_signals"}: 5 * time.Second,
			{"highway", "stop"}:            3 * time.Second,
			{"highway", "give_way"}:        2 * time.Second,
			{"railway", "level_crossing"}:  3 * time.Second,
			{"traffic_calming", "bump"}:    2 * time.Second,
			{"traffic_calming", "hump"}:    2 * time.Second,
			{"traffic_calming", "table"}:   2 * time.Second,
			{"barrier", "gate"}:            15 * time.Second,
			{"barrier", "lift_gate"}:       15 * time.Second,
			{"barrier", "swing_gate"}:      15 * time.Second,
			{"barrier", "sliding_gate"}:    15 * time.Second,
			{"barrier", "toll_booth"}:      15 * time.Second,
			{"barrier", "border_control"}:  time.Minute,
		},
		JunctionWait: 1500 * time.Millisecond,
		Height:       1.9, Width: 1.9, Length: 4.9, Weight: 2,
	}
}

// Bicycle returns the profile of a town bicycle on level ground. The caller owns the result.
func Bicycle() *Profile {
	return &Profile{
		Modes: []string{"bicycle", "vehicle"},
		Roads: map[string]float64{
			"cycleway": 18, "trunk": 16, "trunk_link": 16, "primary": 16, "primary_link": 16,
			"secondary": 16, "secondary_link": 16, "tertiary": 16, "tertiary_link": 16,
			"unclassified": 16, "residential": 16, "road": 14, "service": 14,
			"living_street": 12, "track": 12, "path": 12, "ferry": 15,
		},
		ByPermission: map[string]float64{
			"motorway": 16, "motorway_link": 16, "busway": 16,
			"pedestrian": 10, "footway": 10, "bridleway": 10, "steps": 2, "shuttle_train": 50,
		},
		SpeedCaps: map[Tag]float64{
			{"surface", "gravel"}: 12, {"surface", "unpaved"}: 12, {"surface", "sett"}: 12,
			{"surface", "dirt"}: 10, {"surface", "earth"}: 10, {"surface", "ground"}: 10,
			{"surface", "cobblestone"}: 9, {"surface", "unhewn_cobblestone"}: 7, {"surface", "pebblestone"}: 9,
			{"surface", "grass"}: 7, {"surface", "sand"}: 4, {"surface", "mud"}: 4,
			{"smoothness", "very_bad"}: 8, {"smoothness", "horrible"}: 4, {"smoothness", "very_horrible"}: 0,
			{"bicycle", "dismount"}: 4, {"motorroad", "yes"}: 0,
		},
		Barriers: slices.Concat(openBarriers, []string{
			"bollard", "block", "cycle_barrier", "bus_trap", "sump_buster", "chain", "planter",
		}),
		Waits: map[Tag]time.Duration{
			{"highway", "traffic_signals"}: 5 * time.Second,
			{"highway", "stop"}:            3 * time.Second,
			{"barrier", "gate"}:            10 * time.Second,
			{"barrier", "cycle_barrier"}:   5 * time.Second,
			{"barrier", "border_control"}:  time.Minute,
		},
		JunctionWait: time.Second,
	}
}

func (p *Profile) validate() error {
	invalid := func(format string, args ...any) error {
		return fmt.Errorf("osmfile: %w: the profile's %s", route.ErrInvalid, fmt.Sprintf(format, args...))
	}
	switch {
	case len(p.Modes) == 0 || len(p.Roads)+len(p.ByPermission) == 0:
		return invalid("Modes or its classes of road are empty")
	case !(p.LimitShare >= 0 && p.LimitShare <= 1):
		return invalid("LimitShare %v is not from 0 to 1", p.LimitShare)
	case !(min(p.Height, p.Width, p.Length, p.Weight) >= 0) || p.JunctionWait < 0:
		return invalid("sizes, Weight and JunctionWait must be zero or more")
	}
	for _, classes := range []map[string]float64{p.Roads, p.ByPermission} {
		for class, kmh := range classes {
			if !(kmh >= 0 && kmh <= maxKMH) {
				return invalid("speed %v on %.40q is not from 0 to %d km/h", kmh, class, maxKMH)
			}
		}
	}
	for tag, kmh := range p.SpeedCaps {
		if !(kmh >= 0 && kmh <= maxKMH) {
			return invalid("speed cap %v for %.40q is not from 0 to %d km/h", kmh, tag, maxKMH)
		}
	}
	for tag, wait := range p.Waits {
		if wait < 0 {
			return invalid("wait %v for %.40q is negative", wait, tag)
		}
	}
	return nil
}
