package ratelimit_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gathuni/gathuni/ratelimit"
)

// A customer who has used a whole month's quota gains nothing by changing plans.
func ExampleLimiter_With() {
	ctx := context.Background()
	monthly, err := ratelimit.New(ratelimit.Limit{Count: 1000}, &ratelimit.Options{Algorithm: ratelimit.CalendarMonth})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := monthly.AllowN(ctx, "jamal", 1000); err != nil {
		log.Fatal(err)
	}
	for _, quota := range []int{500, 1500} {
		plan, err := monthly.With(ratelimit.Limit{Count: quota})
		if err != nil {
			log.Fatal(err)
		}
		d, err := plan.Peek(ctx, "jamal", 1)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(quota, d.Allowed, d.Remaining)
	}
	// Output:
	// 500 false 0
	// 1500 true 500
}
