package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gathuni/gathuni/geo/surge"
	"github.com/gathuni/gathuni/kgs"
	"github.com/gathuni/gathuni/pagination"
	"github.com/gathuni/gathuni/timeline"
	"github.com/gathuni/gathuni/timeline/rank"
)

func writeRangeFile() {
	folder := must(os.MkdirTemp("", "ranges"))
	ranges := must(kgs.NewRanges(must(kgs.OpenFileRangeStore(ctx, filepath.Join(folder, "ranges"))), secret, nil))
	saveJSON("rangefile.json", append(must(ranges.Bundle(ctx, 10)), must(ranges.Bundle(ctx, 10))...))
	saveFolder("rangefile.tar.gz", folder)
}

// writeTokens saves what a client holds while its server is upgraded.
func writeTokens() {
	var facts struct {
		Next, Prev string
		Ranked     rank.Page
		Quote      surge.Quote
	}

	pager := must(pagination.New(secret, func(n int) int { return n }, nil))
	fetch := pagination.Slice([]int{1, 2, 3, 4, 5, 6}, cmp.Compare[int])
	first := must(pager.Page(ctx, pagination.Request{Query: "numbers", Limit: 2}, fetch))
	second := must(pager.Page(ctx, pagination.Request{Query: "numbers", Limit: 2, Cursor: first.Next}, fetch))
	facts.Next, facts.Prev = second.Next, second.Prev

	feed := must(timeline.NewMemoryFeed(nil))
	for id := int64(1); id <= 6; id++ {
		must(feed.Post(ctx, 1, id))
	}
	load := func(_ context.Context, _ int64, ids []int64) (map[int64]rank.Signals, error) {
		signals := map[int64]rank.Signals{}
		for _, id := range ids {
			signals[id] = rank.Signals{Created: time.Unix(id, 0), Photo: id%2 == 1}
		}
		return signals, nil
	}
	facts.Ranked = must(must(rank.New(feed, load, secret, nil)).Page(ctx, 1, rank.Request{Limit: 2}))

	quote := surge.Quote{RiderID: 11, Pickup: banani, Dropoff: gulshan, Fare: 576, Surge: 180}
	facts.Quote = must(must(surge.NewQuoter(secret, nil)).Issue(quote, time.Now()))
	saveJSON("tokens.json", facts)
}
