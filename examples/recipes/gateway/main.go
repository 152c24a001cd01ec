// Gateway puts a rate, a monthly quota and a cap on requests in flight in front of an API,
// and plays one customer's requests through them. It runs in memory, or shares its budgets
// through -postgres URL or -redis URL.
package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"time"
	_ "time/tzdata" // for machines that have no time zones installed

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/ratelimit"
)

func main() {
	postgresURL := flag.String("postgres", "", "the `URL` of a Postgres database to keep budgets in")
	redisURL := flag.String("redis", "", "the `URL` of a Redis server to keep budgets in")
	flag.Parse()
	ctx := context.Background()
	var store ratelimit.Store // nil means memory
	switch {
	case *postgresURL != "" && *redisURL != "":
		log.Fatal("give -postgres or -redis, not both")
	case *postgresURL != "":
		db := must(sql.Open("pgx", *postgresURL))
		defer db.Close()
		store = must(must(sqlstore.New(db, sqlstore.Postgres, nil)).Limits(ctx))
	case *redisURL != "":
		client := redis.NewClient(must(redis.ParseURL(*redisURL)))
		defer client.Close()
		store = must(must(redisstore.New(client, nil)).Limits(nil))
	}
	run(ctx, os.Stdout, store)
}

// plan returns the rules that differ between customers.
func plan(perMonth int) []ratelimit.Rule {
	return []ratelimit.Rule{{Name: "month", Limit: ratelimit.Limit{Count: perMonth}, Algorithm: ratelimit.CalendarMonth}}
}

func run(ctx context.Context, out io.Writer, store ratelimit.Store) {
	quota := plan(1)[0] // for a customer with no plan
	quota.Zone = must(time.LoadLocation("Asia/Dhaka"))
	limiter := must(ratelimit.New(ratelimit.Limit{Count: 20, Per: time.Second},
		&ratelimit.Options{Name: "gateway", Also: []ratelimit.Rule{quota}, Store: store, Timeout: 10 * time.Second}))

	// A real gateway authenticates the customer first, and caches plans from its database.
	customerOf := func(r *http.Request) (string, error) { return r.Header.Get("Customer"), nil }
	var plans sync.Map
	limit := must(ratelimit.NewMiddleware(limiter, &ratelimit.MiddlewareOptions{
		Key: customerOf,
		Rules: func(r *http.Request) ([]ratelimit.Rule, error) {
			if perMonth, ok := plans.Load(r.Header.Get("Customer")); ok {
				return plan(perMonth.(int)), nil
			}
			return nil, nil
		},
	}))
	inFlight := must(ratelimit.NewInFlight(100, 1))
	shed := must(ratelimit.NewInFlightMiddleware(inFlight, &ratelimit.InFlightMiddlewareOptions{Key: customerOf}))

	gateway := shed(limit(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/broken" { // the upstream failed, so the customer does not pay, even if they have hung up
			if err := limiter.Refund(context.WithoutCancel(r.Context()), r.Header.Get("Customer"), 1); err != nil {
				log.Print(err)
			}
			w.WriteHeader(http.StatusBadGateway)
		}
	})))

	customer := "jamal-" + rand.Text() // a new one for each run, since a quota lasts
	get := func(story, path string) {
		w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodGet, path, nil)
		r.Header.Set("Customer", customer)
		gateway.ServeHTTP(w, r)
		perMonth, _ := plans.Load(customer)
		next := must(must(limiter.WithRules(plan(perMonth.(int))...)).Peek(ctx, customer, 1))
		fmt.Fprintf(out, "%s: %d, %d left, Retry-After %q\n", story, w.Code, next.Remaining, w.Header().Get("Retry-After"))
	}
	plans.Store(customer, 3)
	get("on a plan of 3", "/")
	get("the upstream fails", "/broken")
	release := must(inFlight.Acquire(customer)) // as a slow request would
	get("another is in flight", "/")
	release()
	get("that one has ended", "/")
	plans.Store(customer, 2)
	get("downgraded to 2", "/")
	plans.Store(customer, 5)
	get("upgraded to 5", "/")
	if err := limiter.Reset(ctx, customer); err != nil {
		log.Panic(err)
	}
	get("support resets the quota", "/")
}

// must keeps the program short. A service would return the error.
func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}
