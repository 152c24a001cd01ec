package trips_test

import "github.com/gathuni/gathuni/tripfsm"

// The models below are written from the stores' contracts. They share only the
// names of states and actions with the code that they judge.

// maxTrips is how many trips one history can hold. Trips, riders and drivers are
// numbered from 1 within it.
const maxTrips = 48

type row struct {
	state                                 tripfsm.State
	trip, version, rider, driver, offered uint8
}

func (r row) active() bool {
	return r.state == tripfsm.Matching || r.state == tripfsm.Accepted || r.state == tripfsm.Arrived || r.state == tripfsm.OnTrip
}

type table [maxTrips + 1]row

func (t *table) activeTrip(role tripfsm.Role, user uint8) row {
	for _, r := range t {
		if r.active() && (role == tripfsm.Rider && r.rider == user || role == tripfsm.Driver && r.driver == user) {
			return r
		}
	}
	return row{}
}

// A tripCall commits an action on one version of a trip. With no trip, it reads
// the user's active one.
type tripCall struct {
	trip, version, user uint8
	action              tripfsm.Action
	role                tripfsm.Role
}

type tripAnswer struct {
	row     row
	refusal error
}

func tripModel(t table, c tripCall) (table, tripAnswer) {
	if c.trip == 0 {
		return t, tripAnswer{row: t.activeTrip(c.role, c.user)}
	}
	r := t[c.trip]
	if r.version != c.version {
		return t, tripAnswer{refusal: tripfsm.ErrStale}
	}
	r.version, r.offered = r.version+1, 0
	switch c.action {
	case tripfsm.ActionRequest:
		if t.activeTrip(tripfsm.Rider, c.user).active() {
			return t, tripAnswer{refusal: tripfsm.ErrRiderBusy}
		}
		r.trip, r.state, r.rider = c.trip, tripfsm.Matching, c.user
	case tripfsm.ActionOffer:
		r.offered = c.user
	case tripfsm.ActionAccept:
		if t.activeTrip(tripfsm.Driver, c.user).active() {
			return t, tripAnswer{refusal: tripfsm.ErrDriverBusy}
		}
		r.state, r.driver = tripfsm.Accepted, c.user
	case tripfsm.ActionArrive:
		r.state = tripfsm.Arrived
	case tripfsm.ActionStart:
		r.state = tripfsm.OnTrip
	case tripfsm.ActionComplete:
		r.state = tripfsm.Completed
	case tripfsm.ActionWithdraw:
		r.state, r.driver = tripfsm.Matching, 0
	case tripfsm.ActionCancel, tripfsm.ActionAbort:
		r.state = tripfsm.Cancelled
	}
	t[c.trip] = r
	return t, tripAnswer{row: r}
}

// A lease is one driver's. Tokens are numbered from 1 to 63.
type lease struct {
	holder int
	spent  uint64
}

// A leaseCall acquires or releases. A lease that runs out is a release with an
// unknown outcome.
type leaseCall struct {
	token   int
	release bool
}

func leaseModel(l lease, c leaseCall) (lease, bool) {
	switch {
	case c.release:
		l.spent |= 1 << c.token
		if l.holder == c.token {
			l.holder = 0
		}
	case l.holder == 0 && l.spent&(1<<c.token) == 0:
		l.holder = c.token
	}
	return l, l.holder == c.token
}
