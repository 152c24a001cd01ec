package ratelimit_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/gathuni/gathuni/ratelimit"
)

// A quota beside a rate. The month begins at midnight in Dhaka.
func Example_quota() {
	rate := ratelimit.Limit{Count: 20, Per: time.Second}
	dhaka := time.FixedZone("Dhaka", 6*60*60) // time.LoadLocation gives a zone with daylight saving
	quota := ratelimit.Rule{
		Name: "month", Limit: ratelimit.Limit{Count: 10}, Algorithm: ratelimit.CalendarMonth, Zone: dhaka,
	}
	limiter, err := ratelimit.New(rate, &ratelimit.Options{Also: []ratelimit.Rule{quota}})
	if err != nil {
		log.Fatal(err)
	}
	d, err := limiter.Allow(context.Background(), "jamal")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(d.Allowed, d.Remaining)
	// Output: true 9
}
