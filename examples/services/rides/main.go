// Rides is ride hailing with a live map: pings, ETAs on roads, matching and surge.
// It starts with no setup:
//
//	go run ./examples/services/rides -demo
//
// See -help for the flags that load a real map and put it on Postgres, Redis, Kafka
// and S3.
package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log/slog"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/examples/services/internal/app"
	"github.com/gathuni/gathuni/examples/services/rides/city"
	"github.com/gathuni/gathuni/examples/services/rides/sim"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
	"github.com/gathuni/gathuni/geo/surge"
	"github.com/gathuni/gathuni/quadtree"
	"github.com/gathuni/gathuni/tripfsm"
	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

//go:embed openapi.yaml page schema
var files embed.FS

// settings holds the flags that only this service has.
type settings struct {
	mapFile, operatorToken             string
	offerTime, matchTimeout, quoteLife time.Duration
	trafficInterval, surgeInterval     time.Duration
	driverTTL                          time.Duration
	demoDrivers                        int
	demoSpeed                          float64

	keepPings, keepNotifications, keepTrips app.Retention
}

type service struct {
	settings
	app     *app.App
	started time.Time

	city    *city.Map
	traffic *route.Traffic
	surge   *surge.Map
	quoter  *surge.Quoter

	drivers geo.Store[int64]
	tree    *quadtree.Tree[int64] // nil with -redis
	busy    *busyDrivers
	nearby  *nearbyCache
	pings   *pingBuffer
	archive *archive
	cards   *otter.Cache[int64, driverCard]

	tripStore  *sqlstore.Trips
	trips      *tripfsm.Machine
	dispatcher *dispatch.Dispatcher
	streams    streams
	inbox      *listing[notification]
	ledger     *listing[payment]

	fleet *sim.Fleet // nil without -demo
}

func main() {
	s := new(service)
	app.Main(app.Service{Name: "rides", Addr: "127.0.0.1:8083", NeedsKafka: true, Flags: s.declare, Setup: s.setup})
}

func (s *settings) declare(flags *flag.FlagSet) {
	flags.StringVar(&s.mapFile, "map", "", "OpenStreetMap `file` of the roads (default: a generated Banani and Gulshan)")
	flags.StringVar(&s.operatorToken, "operator-token", "", "bearer `token` that may read the totals and the revenue, and abort trips")
	flags.DurationVar(&s.offerTime, "offer-time", 15*time.Second, "`time` that a driver has to answer an offer")
	flags.DurationVar(&s.matchTimeout, "match-timeout", 90*time.Second, "`time` after which a trip with no driver ends")
	flags.DurationVar(&s.quoteLife, "quote-life", 2*time.Minute, "`time` for which a quoted fare holds")
	flags.DurationVar(&s.trafficInterval, "traffic-interval", 10*time.Second, "`time` between updates of the roads' speeds")
	flags.DurationVar(&s.surgeInterval, "surge-interval", 0, "`time` between updates of surge (default 1m, or 3s with -demo)")
	flags.DurationVar(&s.driverTTL, "driver-ttl", time.Minute, "`time` after a driver's last ping at which they count as offline, and lose their offer or trip")
	flags.Var(&s.keepPings, "keep-pings", "`age` at which archived pings are removed, as 90d or 36h (default: forever)")
	flags.Var(&s.keepNotifications, "keep-notifications", "`age` at which notifications are removed (default: forever)")
	flags.Var(&s.keepTrips, "keep-trips", "`age` at which ended trips are removed; each is kept a day at least (default: forever)")
	flags.IntVar(&s.demoDrivers, "demo-drivers", 60, "`number` of simulated cars with -demo")
	flags.Float64Var(&s.demoSpeed, "demo-speed", 3, "`pace` of the simulation, where 1 is real time")
}

func (s *service) setup(ctx context.Context, a *app.App) error {
	s.app, s.started = a, time.Now()
	if min(s.offerTime, s.matchTimeout, s.quoteLife, s.trafficInterval, s.driverTTL) <= 0 || s.surgeInterval < 0 {
		return errors.New("-offer-time, -match-timeout, -quote-life, -traffic-interval, -surge-interval and -driver-ttl must be above zero")
	}
	schema, _ := fs.Sub(files, "schema")
	if err := a.SQL.Migrate(ctx, schema, "rides"); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{
		s.openCity, s.openPricing, s.openDrivers, s.openTrips, s.startConsumers, s.openLists, s.startExpiry, s.startDemo, s.addRoutes,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	s.publishMetrics()
	return nil
}

func (s *service) openCity(ctx context.Context) (err error) {
	if s.mapFile == "" {
		s.city, err = city.Generated(ctx)
	} else {
		seconds := time.Tick(time.Second)
		s.city, err = city.Load(ctx, s.mapFile, func(step string) {
			select {
			case <-seconds:
				slog.InfoContext(ctx, "loading the map", "step", step)
			default:
			}
		})
	}
	if err != nil {
		return fmt.Errorf("-map: %w", err)
	}
	options := &route.TrafficOptions{Interval: s.trafficInterval, TopSpeed: s.topSpeed(), Logger: slog.Default()}
	if s.traffic, err = route.NewTraffic(s.city.Graph, options); err != nil {
		return err
	}
	s.app.Go(s.traffic.Run)
	return nil
}

func (s *service) openDrivers(context.Context) (err error) {
	a := s.app
	if a.Redis != nil {
		s.drivers, err = redisstore.NewGeo[int64](a.Redis, "drivers", &redisstore.GeoOptions{TTL: s.driverTTL})
	} else if s.tree, err = quadtree.New[int64](&quadtree.Options{TTL: s.driverTTL, Capacity: s.leafCapacity()}); err == nil {
		s.drivers = s.tree.Store()
		a.Go(s.tree.Run)
	}
	if err != nil {
		return err
	}
	if s.archive, err = openArchive(a.Blobs, a.Log); err != nil {
		return err
	}
	s.busy = newBusyDrivers()
	s.nearby = newNearbyCache(s.drivers, s.busy.free)
	s.pings = newPingBuffer(s.archive)
	s.cards = otter.Must(&otter.Options[int64, driverCard]{MaximumSize: 100_000})
	a.Go(func(ctx context.Context) error { return s.archive.runAround(ctx, s.pings.run) })
	return nil
}

func (s *service) openTrips(ctx context.Context) (err error) {
	a := s.app
	if s.tripStore, err = a.SQL.Trips(ctx); err != nil {
		return err
	}
	if s.trips, err = tripfsm.New(s.tripStore, nil); err != nil {
		return err
	}
	var leases dispatch.Leases
	if a.Redis != nil {
		leases, err = a.Redis.Leases("drivers")
	} else {
		leases, err = dispatch.NewMemoryLeases(nil)
	}
	if err != nil {
		return err
	}
	s.dispatcher, err = dispatch.New(s.trips, s.drivers, leases, s.city.Graph,
		&dispatch.Options{OfferTime: s.offerTime, Timeout: s.matchTimeout, Silence: min(s.driverTTL, dispatch.MaxWait), Logger: slog.Default()})
	if err != nil {
		return err
	}
	a.Go(s.dispatcher.Run)
	a.Every("check who is busy", busyRecheck, s.recheckBusy)
	return s.recheckBusy(ctx)
}

func (s *service) publishMetrics() {
	a := s.app
	a.Counter("pings_published_total", "Pings handed to the event log.", s.pings.published.Load)
	a.Counter("pings_dropped_total", "Pings that reached the index but not the event log.", s.pings.dropped.Load)
	a.Counter("archive_missed_total", "Batches of pings that found the archive's queue full.", s.archive.missed.Load)
	a.Counter("trips_abandoned_total", "Trips and offers taken from drivers who went offline or silent.", func() int64 { return s.dispatcher.Stats().Abandoned })
	a.Counter("nearby_cache_fills_total", "Cells of the map read from the index.", s.nearby.fills.Load)
	a.Counter("nearby_uncached_total", "Map searches that no cached cell settled.", s.nearby.uncached.Load)
	a.Counter("trip_changes_total", "Changes made to trips.", func() int64 { return s.trips.Stats().Changes })
	a.Counter("trip_conflicts_total", "Actions on trips that were refused.", func() int64 { return s.trips.Stats().Conflicts })
	a.Gauge("surge_blind", "1 while pings are missing, so that no price rises.", func() float64 {
		if s.surge.Stats().Blind {
			return 1
		}
		return 0
	})
	a.Gauge("streams", "Open streams of live updates.", func() float64 { return float64(s.streams.count()) })
}
