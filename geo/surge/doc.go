// Package surge prices rides by demand and supply: a multiplier for each
// geohash cell, fares, and quotes that hold until they expire.
//
// Make a [Map] with [New] and start [Map.Run]. Give it each driver's ping with
// [Map.Driver] and each trip event with [Map.Handle]. To price a ride, pass
// [Map.At] the pickup, pass the multiplier to [Tariff.Fare], and seal the fare
// with [Quoter.Issue].
//
// Each update prices a cell in three steps:
//
//  1. Its ratio is the requests of the last five minutes over its free drivers,
//     and the [Curve] turns that into a multiplier. A cell with no free driver
//     counts as having one, so a lone request never causes surge, and six give
//     1.8.
//  2. That is averaged with the values of the eight cells around it. The cell
//     weighs 1. A neighbour weighs 0.1, or less in proportion if it has fewer
//     requests and drivers than the cell, and so nothing if it is empty.
//  3. The price moves towards the average, half the way each minute.
//
// So a steady 240 requests to 40 drivers settle on exactly 1.8, both among
// cells like it and among empty ones, which it lifts to 1.07. With 40 idle
// drivers in each of the eight cells around, it settles on 1.72.
//
// # Guarantees
//
//   - A multiplier is never below 1 or above the curve's last knot.
//   - A trip is one request and a driver is in one cell, however often and in
//     whatever order their events and pings arrive.
//   - A cancelled request is no demand, and a rider who finds no driver and asks
//     again is one request.
//   - No price rises on missing pings. Once they have stopped for half a
//     [Options.DriverTTL], or lag by that much, every price fades towards 1 until they
//     have been back for as long. See [Map.Heartbeat] and [Stats].
//   - A driver is not free from accepting a trip until it ends or they withdraw.
//   - Fares are exact integer arithmetic. One too large is an error.
//   - A quote opens on any instance with the same secret, for its rider only,
//     whatever has happened to surge since.
//
// # Costs
//
// A ping is one map write under one of 32 locks. [Map.At] takes no lock. An
// update reads every driver and remembered trip. Writes free what has expired,
// so memory is bounded without [Map.Run].
//
// # Limits
//
// A Map lives in one process and knows only what it is told, so each instance
// needs all the pings and trip events of its area. It cannot tell that only some
// pings are missing, or that they never began. It holds [DefaultMaxDrivers]
// drivers and [DefaultMaxTrips] trips by default. A quote is not stored, and can
// be used more than once before it expires.
//
// # Reading order
//
// Start with curve.go, then update.go for the three steps. The reports that they
// count arrive in map.go and are kept in table.go. Fares are in fare.go and quotes
// in quote.go.
package surge
