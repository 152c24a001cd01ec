package pagination_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/gathuni/gathuni/pagination"
)

func ExamplePager_Connection() {
	secret := []byte("load 32 random bytes from config")
	pager, err := pagination.New(secret, func(name string) string { return name }, nil)
	if err != nil {
		log.Fatal(err)
	}
	areas := pagination.Slice([]string{"Banani", "Dhanmondi", "Gulshan", "Mirpur", "Uttara"}, strings.Compare)
	ctx := context.Background()

	first, err := pager.Connection(ctx, pagination.ConnectionRequest{Query: "areas", First: new(4)}, areas)
	if err != nil {
		log.Fatal(err)
	}
	mirpur := first.Edges[3].Cursor
	before, err := pager.Connection(ctx, pagination.ConnectionRequest{Query: "areas", Last: new(2), Before: &mirpur}, areas)
	if err != nil {
		log.Fatal(err)
	}
	for _, edge := range before.Edges {
		fmt.Println(edge.Node)
	}
	fmt.Println(before.PageInfo.HasPreviousPage, before.PageInfo.HasNextPage)
	// Output:
	// Dhanmondi
	// Gulshan
	// true true
}
