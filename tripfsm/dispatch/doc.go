// Package dispatch finds a driver for each trip: it ranks the free drivers
// nearby by ETA and offers the trip to one at a time.
//
// Make a [Dispatcher] with [New], start [Dispatcher.Run], and send requests and
// answers through it. A decline or an unanswered offer moves on to the next
// driver, the radius widens when it holds nobody to ask, and after
// [Options.Timeout] the trip ends in NO_DRIVER. The trip's Reason says why.
// A *route.Graph is an [ETA], and [StraightLine] serves where there is no map.
//
// [Options.Suits] says which drivers can take which trip, so that bikes and cars can
// share a fleet. After changing a trip in a transaction of your own, call
// [Dispatcher.Changed].
//
// Call [Dispatcher.Offline] when a driver signs off, and set [Options.Silence] for
// those who just vanish. Either way their offer moves on, a trip before its pickup
// is matched again, and one under way ends at the fare of the part that was driven.
//
// # Guarantees
//
//   - All progress is in the trip store. Any number of dispatchers with the same
//     options can share it, and any of them resumes the work of one that crashed.
//   - Drivers who are busy, unsuitable, already asked, unreachable or holding another
//     offer do not count towards [Options.Candidates].
//   - A driver has one offer at a time while the [Leases] work. An answer, a
//     cancellation, an abort or an expiry frees the driver at once, on any instance.
//     If a crash or an outage loses that release, the lease runs out a second after
//     the offer would have.
//   - Trips are matched independently and every call has a deadline, so a slow trip
//     holds up no other until all [Options.Workers] are taken.
//   - While the trip store works and a dispatcher runs, a trip leaves MATCHING
//     within Timeout, one OfferTime and one Poll, plus the time its calls take.
//
// When a part is down:
//
//   - Without leases, offers go on to drivers for whom the trip store shows none.
//     Two may then reach one driver, but the trip store lets only one be accepted.
//   - Without the ETA source, drivers are ranked by [StraightLine], and the
//     reason says so.
//   - Without the index or Suits, no offer is made. Trips wait until they time out.
//     Silence counts afresh once the index is back, and after a restart.
//   - Without the trip store, nothing changes. Run backs off and tries again.
//
// # Costs
//
// Each Poll reads the trips in MATCHING. An offer usually takes one search, one
// ETA call, one lease and a few calls to the trip store. A trip with nobody to
// ask searches every radius again at each Poll. Between polls, a change costs an
// attempt at its own trip, and one at the trip that has waited longest near a
// driver whom it frees. Suits is asked about that driver for each waiting trip in
// reach, until one can use them. Dispatchers do not divide the trips, so more of them
// add availability and repeat some of this work. Four times in each Silence, every
// trip with a driver or an offer is read, and so is that driver's position.
//
// # Limits
//
// Trips are matched greedily, not as a batch, and the best ETA is sought among
// the nearest [Options.Candidates]. One attempt looks at the nearest
// [MaxExamined] drivers, suitable or not. Silence is noticed up to a quarter of
// itself late. A dispatcher that never saw the silent driver's position, as after a
// restart, ends their trip with no charge.
//
// See also [MaxRadii], [MaxCandidates], [MaxWorkers] and, for leases, [MaxLease],
// [MaxTokenBytes], [MaxTokens] and [MaxDrivers].
//
// # Reading order
//
// Start with match.go, which takes one trip one step on, and candidates.go, which
// finds and ranks its drivers. Then lease.go and token.go keep two trips from one
// driver. The calls that a service makes are in dispatcher.go, and absent.go deals
// with drivers who are gone. Last, run.go, scan.go and worklist.go decide when each
// trip gets an attempt.
package dispatch
