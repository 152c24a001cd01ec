package route

import (
	"errors"
	"time"

	"github.com/gathuni/gathuni/geo"
)

var (
	// ErrInvalid reports a bad argument or option, or one past a bound.
	ErrInvalid = errors.New("route: invalid argument")
	// ErrNoRoad reports that no usable road is near a point.
	ErrNoRoad = errors.New("route: no road nearby")
	// ErrNoRoute reports that the roads do not lead from one point to the other.
	ErrNoRoute = errors.New("route: no route")
)

// Bounds on a graph and its queries. Anything past one is refused with [ErrInvalid].
const (
	// MaxPoints is the most points that the ways of one graph may have in all.
	MaxPoints = 100_000_000
	// MaxArcs is the most arcs, shortcuts included, in a graph's hierarchy.
	// Road maps need a few for each junction.
	MaxArcs = 200_000_000
	// MaxTriangles is the most triangles of arcs in a graph's hierarchy, which
	// is the work of one change of speeds.
	MaxTriangles int64 = 50_000_000_000
	// MaxSegmentMeters is the greatest distance between consecutive points of a way.
	MaxSegmentMeters = 15_000_000.0
	// MaxSpeed is the highest speed of a road, in metres a second.
	MaxSpeed = 1000.0
	// MinSpeed is the lowest speed of an open road, in metres a second.
	MinSpeed = 0.001
	// MaxSnapMeters bounds [Options.SnapMeters] and the radius of [Graph.Nearby].
	MaxSnapMeters = 100_000.0
	// MaxOrigins is the most starting points in one call of [Graph.ETAs], and the
	// most points in either list of [Graph.Matrix].
	MaxOrigins = 1_000_000
	// MaxMatrixCells is the most pairs in a [Matrix]. Each takes 16 bytes.
	MaxMatrixCells = 25_000_000
	// MaxRestrictionsAtNode is the most restrictions that may pass one node. A
	// barrier counts as one for each road that leads to it.
	MaxRestrictionsAtNode = 256
)

// DefaultSnapMeters is how far from a road a point may be unless [Options] say otherwise.
const DefaultSnapMeters = 500.0

// Unreachable is the ETA from a point with no road nearby or no route.
const Unreachable time.Duration = -1

// A Way is a road through two or more points. Ways join where they share a
// node id, and nowhere else, so a bridge does not join the road below it.
type Way struct {
	// Nodes[i] is the id of Points[i]. An id always stands for the same point.
	Nodes  []int64
	Points []geo.Point
	// Forward and Backward are the default speeds in metres a second, with and
	// against the order of the points. Zero closes that direction for good.
	Forward, Backward float64
	// Class, such as "residential", and Name are passed on to each [Segment].
	Class, Name string

	// Local marks a private road, or one for destination traffic. A route uses
	// local roads only to get from its start to the first junction with a public
	// road, and from the last such junction to its end. Public roads that only local
	// roads lead to count as local too, if they are under 2 km or under a tenth of
	// the network on the other side.
	Local bool
	// NoStopping marks a road where nobody gets in or out, such as a motorway, a
	// tunnel or a ferry. A point snaps to it only if every other road is over
	// 50 m farther away.
	NoStopping bool
	// Barriers are the ids of nodes that no route may pass, on this way or another.
	Barriers []int64
	// Restrictions are rules about turns. They name nodes, so any way may carry
	// them; usually it is the one on which they start.
	Restrictions []Restriction
	// Waits are the usual delays at the way's points.
	Waits []Wait
}

// A Restriction is a banned or a compulsory turn.
type Restriction struct {
	// Nodes are three or more node ids in the order of driving, with none left
	// out: the one before the junction, the junction, and the one after. A turn
	// across several junctions lists all the nodes on the way.
	Nodes []int64
	// Only means that a driver who goes from the first node to the second must
	// follow the rest, unless the trip ends first. Otherwise no route may pass
	// all the nodes in a row.
	Only bool
}

// A Wait is time lost at one point of a way, such as a signal or a junction. It
// is spread over the segment that leads there, and live speeds do not change it.
type Wait struct {
	// Point is an index into [Way.Points].
	Point int
	// Forward and Backward are the waits of drivers who come to the point with and
	// against the order of the points. Neither may be negative.
	Forward, Backward time.Duration
}

// Options are the settings of [New]. Nil and zero fields mean the defaults.
type Options struct {
	// SnapMeters is how far from a road a point may be. The default is
	// [DefaultSnapMeters].
	SnapMeters float64
	// Progress, if set, is called now and then by the goroutine that called
	// New. Each stage ends with done equal to total.
	Progress func(stage string, done, total int)
}

// A Route is a way along the roads from one snapped point to another.
type Route struct {
	// Meters is the length of Path.
	Meters float64
	// Duration is the time to drive Path at the current speeds, waits included.
	Duration time.Duration
	// Path runs from From.Point to To.Point and never has a point twice in a
	// row, so it has one point if the two are the same. The caller owns it.
	Path []geo.Point
	// From and To are where the route's ends met the roads.
	From, To Snap
}

// A Snap is the point of a road that is nearest to some other point.
type Snap struct {
	Point geo.Point
	// Meters is the distance from the other point to Point.
	Meters float64
	// Segment is the id of the segment that Point is on.
	Segment int
	// Fraction is how far along the segment Point is: 0 at From and 1 at To.
	Fraction float64
}

// A Segment is the straight stretch between two consecutive points of a way.
type Segment struct {
	// ID is from 0 to [Stats.Segments]-1. The same ways give the same ids.
	ID       int
	From, To geo.Point
	// FromNode and ToNode are the node ids of From and To.
	FromNode, ToNode int64
	Meters           float64
	Class, Name      string
	// Forward and Backward are the current speeds in metres a second, from
	// From to To and back. Zero means closed.
	Forward, Backward float64
	// DefaultForward and DefaultBackward are the speeds that the way gave.
	DefaultForward, DefaultBackward float64
	// ForwardWait and BackwardWait are the waits on coming to To and to From.
	ForwardWait, BackwardWait time.Duration
	// Local and NoStopping are as in [Way].
	Local, NoStopping bool
}

// A Speed overrides the default speed of one direction of a segment.
type Speed struct {
	Segment  int
	Backward bool
	// MetersPerSecond is from [MinSpeed] to [MaxSpeed], or zero for a closure.
	MetersPerSecond float64
}

// Stats describe a [Graph].
type Stats struct {
	// Ways and Segments count those that are open in some direction.
	Ways, Segments int
	// Junctions counts the nodes where ways end or meet, or a rule applies.
	Junctions int
	// Arcs counts the pairs of vertices that a road or a shortcut joins. A junction
	// is one vertex, or a few if it has rules about turns.
	Arcs int
	// Height is the most vertices that one side of a query visits.
	Height int
	// Updates counts the calls of [Graph.SetSpeeds] that succeeded.
	Updates int64
}
