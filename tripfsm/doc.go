// Package tripfsm keeps rides and deliveries right when riders, drivers and
// dispatchers act on them at the same moment.
//
// [Next] is the pure transition table and [Mermaid] draws it. A [Machine]
// applies the table to the trips in a [Store]. Start with [NewMemoryStore] and
// [New]; then [Machine.Request] a trip, [Machine.Offer] it to a driver, and let
// the driver [Machine.Accept]. A request can carry Data of your own,
// [Machine.Settle] completes a trip at a final fare, and an operator can
// [Machine.Abort] any active trip. To change a trip in a SQL transaction of yours,
// see Trips.In in package sqlstore.
//
// # Guarantees
//
//   - Every change is a conditional update, so each version of a trip has one
//     winner. The loser is judged again against the winner's result: an accept
//     that loses to a cancel gets a [ConflictError] with the state CANCELLED,
//     while a cancel that loses to an accept cancels the accepted trip.
//   - A driver has at most one active trip, and so has a rider.
//   - Only the driver who holds an offer can accept it, and only before its
//     deadline on the store's clock.
//   - A resent call changes nothing, so after an error that leaves the outcome
//     unknown, make the same call again. It succeeds, however late, for as long
//     as its effect holds. An accept or arrival whose driver has since withdrawn
//     is refused, and so is an offer that has ended without a match.
//   - Each change is stored in one step with its history entry and its event.
//   - A trip holds all that matching needs, so any dispatcher can take over.
//
// # Costs
//
// [Next] is one array lookup. A change is one read and one write, and an offer
// also asks whether its driver is busy. A resent or refused call reads the
// trip's history.
//
// # Limits
//
// A trip is offered to each driver once, and to at most [MaxOffers] drivers.
// Its Data is at most [MaxDataBytes], and is copied into each of its events.
// Two trips can be on offer to one driver, who can accept only one; dispatchers
// avoid that with a lease. Nothing happens by itself: a dispatcher calls
// [Machine.Expire], [Machine.GiveUp] and [Machine.Abandon]. Times are UTC, to the
// microsecond.
//
// # Reading order
//
// Start with state.go and table.go, the state machine itself, and trip.go. Then
// write.go holds every rule for changing one trip, with no I/O. The calls in
// machine.go (riders, drivers and operators), offer.go and abandon.go (dispatchers)
// apply those rules through store.go, and resend.go recognises a call that has
// already taken effect.
// Last come memory.go, which is one store, and event.go and relay.go, which
// publish its changes.
package tripfsm
