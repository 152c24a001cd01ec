package ratelimit_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/gathuni/gathuni/ratelimit"
)

// Each attempt is charged before its password is checked, so that guesses sent at the
// same time cannot all pass. A success then clears the count.
func ExampleLimiter_Reset() {
	ctx := context.Background()
	attempts, err := ratelimit.New(ratelimit.Limit{Count: 2, Per: time.Hour}, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, correct := range []bool{false, true, false, false, true} {
		d, err := attempts.Allow(ctx, "jamal")
		switch {
		case err != nil:
			log.Fatal(err)
		case !d.Allowed:
			fmt.Println("locked out")
		case !correct:
			fmt.Println("wrong password")
		default:
			fmt.Println("welcome")
			if err := attempts.Reset(ctx, "jamal"); err != nil {
				log.Fatal(err)
			}
		}
	}
	// Output:
	// wrong password
	// welcome
	// wrong password
	// wrong password
	// locked out
}
