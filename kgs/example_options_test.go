package kgs_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"strings"
	"time"

	"github.com/gathuni/gathuni/kgs"
)

// Codes that people type have no look-alikes, spell no unwanted word, and are found in any case.
func ExampleAlphabet() {
	secret := []byte("use random bytes")
	ranges, err := kgs.NewRanges(kgs.NewMemoryRangeStore(), secret, &kgs.RangesOptions{Alphabet: kgs.Readable, Width: 10})
	if err != nil {
		log.Fatal(err)
	}
	codes, err := kgs.New(ranges, &kgs.Options{
		Reject: func(code string) bool { return strings.Contains(code, "FREE") },
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(codes.Next(context.Background()))
	fmt.Println(kgs.Readable.Normalize(" ntp9s-7wwnm "))
	// Output:
	// NTP957WWNM <nil>
	// NTP957WWNM <nil>
}

// A width of 11 gives any row a public id that hides its own.
func ExamplePermutation() {
	orders, err := kgs.NewPermutation([]byte("use random bytes"), 11)
	if err != nil {
		log.Fatal(err)
	}
	public, err := orders.Code(math.MaxInt64)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(public)
	fmt.Println(orders.Number(public))
	// Output:
	// TzBuvGeNWO2
	// 9223372036854775807 <nil>
}

// With the epoch of another system, its ids can be read too.
func ExampleSnowflake_IDTime() {
	epoch := time.Date(2015, 1, 1, 0, 0, 0, 0, time.UTC)
	ids, err := kgs.NewSnowflake(kgs.NewMemoryNodeStore(), &kgs.SnowflakeOptions{Epoch: epoch})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(ids.IDTime(175928847299117063))
	// Output: 2016-04-30 11:18:25.796 +0000 UTC
}
