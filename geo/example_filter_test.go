package geo_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/gathuni/gathuni/geo"
)

// A filter that needs a database sees many ids at once, on any Store.
func ExampleQuery_filterBatch() {
	ctx := context.Background()
	index, err := geo.NewIndex[int64](nil)
	if err != nil {
		log.Fatal(err)
	}
	drivers, pickup := index.Store(), geo.Point{Lat: 23.7937, Lng: 90.4043}
	for id := int64(1); id <= 6; id++ {
		place := geo.Point{Lat: pickup.Lat + float64(id)/1000, Lng: pickup.Lng}
		if err := drivers.Set(ctx, id, place, time.Now()); err != nil {
			log.Fatal(err)
		}
	}

	// This stands for one query, such as SELECT … WHERE id = ANY($1).
	haveCars := func(_ context.Context, ids []int64) ([]bool, error) {
		fmt.Println("asked about", ids)
		answers := make([]bool, len(ids))
		for i, id := range ids {
			answers[i] = id%3 == 0
		}
		return answers, nil
	}
	hits, err := drivers.Search(ctx, nil, geo.Query[int64]{Center: pickup, Meters: 5000, K: 10, FilterBatch: haveCars})
	if err != nil {
		log.Fatal(err)
	}
	for _, hit := range hits {
		fmt.Printf("%d is %.0f m away\n", hit.ID, hit.Meters)
	}
	// Output:
	// asked about [1 2 3 4 5 6]
	// 3 is 334 m away
	// 6 is 667 m away
}
