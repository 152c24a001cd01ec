package main

func rideSums(a assumptions) func(printer) error {
	var drivers, online, interval, pingBytes, speed, apps, refresh, requests float64
	a.amount(&drivers, "drivers", 100e3, "drivers online at peak")
	a.between(&online, "online-share", 0.5, 0, 1, "share of those drivers online, averaged over a day")
	a.amount(&interval, "ping-seconds", 4, "seconds between a driver's pings")
	a.amount(&pingBytes, "ping-bytes", 100, "bytes of a ping")
	a.amount(&speed, "kmh", 30, "a car's speed in km/h")
	a.amount(&apps, "apps", 300e3, "riders with the map open")
	a.amount(&refresh, "refresh-seconds", 5, "seconds between refreshes of a map")
	a.amount(&requests, "requests", 40e3, "ride requests in the peak hour")

	return func(out printer) error {
		out.title("3. Ride hailing")
		pings := drivers / interval
		rides := requests / 3600
		out.scene("Rates")
		out.sum("Pings a second", figure(pings), "%s drivers / %s s", drivers, interval)
		out.sum("Bandwidth", inUnits(pings*pingBytes, "B/s"), "x %s B", pingBytes)
		out.sum("Nearby searches a second", figure(apps/refresh), "%s maps / %s s", apps, refresh)
		out.sum("Ride requests a second", figure(rides), "%s an hour / 3,600", requests)
		out.sum("Pings for each request", figure(pings/rides), "%s / %s", pings, rides)
		out.sum("A car moves between pings", figure(speed/3.6*interval)+" m", "%s km/h for %s s", speed, interval)

		daily := pings * online * secondsADay
		out.scene("Storage and cache")
		out.sum("Pings a day", figure(daily), "%s%% of the peak rate x 86,400", online*100)
		out.sum("History a day", inBytes(daily*pingBytes), "x %s B", pingBytes)
		out.sum("Latest positions", inBytes(drivers*pingBytes), "%s drivers x %s B", drivers, pingBytes)
		return nil
	}
}
