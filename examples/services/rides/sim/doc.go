// Package sim drives generated cars and riders around a map, through the same
// calls that real ones make.
//
// Make a [Fleet] with [New] and start [Fleet.Run]. Its cars cruise the roads,
// ping, accept any offer after a moment and drive the trip to its end. Its
// riders keep up a little demand. [Fleet.SetRain] makes people around Banani, or
// the centre of a map without it, ask for rides while the cars there crawl.
//
// # Guarantees
//
//   - Generated riders occupy at most a third of the cars, rain or not. The rest
//     of the rain's demand is only counted, which raises prices but takes no car.
//   - After a restart, cars finish the trips that their drivers still have.
//   - A failed call is logged and made again later.
//
// # Costs
//
// Each car pings every two seconds. The whole fleet reads the trip store twice a
// second, whatever its size: once for offers and once for who has a trip.
//
// # Limits
//
// See [MaxDrivers] and [MaxSpeed]. Run one fleet for a database, since a second
// would drive the same accounts. Positions are not stored, so a restart moves
// the cars.
package sim
