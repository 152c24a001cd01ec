package sim

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/tripfsm"
)

const (
	// idleSeconds is the mean time between one rider's requests in dry weather.
	idleSeconds = 120
	// rainRatio is the requests for each free car that rain keeps up in its cell.
	rainRatio = 7
	// demandLife is a little less than the time for which surge counts a request.
	demandLife = 4 * time.Minute
)

// riders is the generated demand. One goroutine owns it.
//
// Passengers take their trips. A rider has one trip at a time, so their number
// caps the cars that they occupy. Shoppers appear in the rain, and only count
// towards surge.
type riders struct {
	*Fleet
	places   *places
	rng      *rand.Rand
	accounts map[string]int64
	asked    []time.Time // when shoppers asked lately, oldest first
}

func newRiders(f *Fleet, p *places) *riders {
	return &riders{Fleet: f, places: p, rng: rand.New(rand.NewPCG(3, 3)), accounts: map[string]int64{}}
}

// step makes one second's requests.
func (r *riders) step(ctx context.Context) {
	passengers := r.opts.Drivers / 3
	chance, from := float64(passengers)*r.opts.Speed/idleSeconds, r.places.town
	if r.Rain() {
		chance, from = 3*chance, r.places.wet
		r.shop(ctx)
	} else {
		r.asked = nil
	}
	if r.rng.Float64() < chance {
		// A passenger who is still on a trip is refused, and so asks for nothing.
		r.request(ctx, fmt.Sprintf("Simulated rider %d", 1+r.rng.IntN(passengers)), pick(r.rng, from))
	}
}

// shop tops up the requests in the rain's cell: in a rush when it starts, and
// then only as they age or more cars come.
func (r *riders) shop(ctx context.Context) {
	r.asked = slices.DeleteFunc(r.asked, func(at time.Time) bool { return time.Since(at) > demandLife })
	free := 1
	for _, c := range *r.cars.Load() {
		if !c.Busy && r.places.cell.Contains(c.Point) {
			free++
		}
	}
	perSecond := min(max(free, 5), 50)
	for range min(rainRatio*free-len(r.asked), perSecond) {
		if r.call(ctx, "add demand", func(ctx context.Context) error { return r.backend.Demand(ctx, pick(r.rng, r.places.hot)) }) != nil {
			return
		}
		r.asked = append(r.asked, time.Now())
	}
}

func (r *riders) request(ctx context.Context, name string, pickup geo.Point) {
	if r.accounts[name] == 0 {
		rider, err := r.account(ctx, name, tripfsm.Rider, "")
		if err != nil {
			return
		}
		r.accounts[name] = rider
	}
	dropoff := pick(r.rng, r.places.town)
	if geo.Distance(pickup, dropoff) < 200 {
		dropoff = r.city.RandomPoint(r.rng)
	}
	_ = r.call(ctx, "request a trip", func(ctx context.Context) error {
		_, err := r.backend.Request(ctx, r.accounts[name], pickup, dropoff)
		return err
	})
}
