package main

import (
	"context"
	"math"

	"github.com/gathuni/gathuni/examples/internal/must"
	"github.com/gathuni/gathuni/timeline"
)

const (
	// firstID is the size of a Snowflake id. Those that one node makes in one
	// millisecond are consecutive.
	firstID int64 = 1_900_000_000_000_000_000

	burst    = 100
	pageSize = 20
)

// idsAsScores orders posts as a Redis sorted set does, by a float64. That has 53
// bits for an id of 61, so neighbours round to one score, and asking for the
// scores below the last one shown skips all that share it.
func idsAsScores(_ context.Context, say say) {
	var scores []float64 // newest first
	distinct := map[float64]bool{}
	for id := firstID + burst - 1; id >= firstID; id-- {
		scores = append(scores, float64(id))
		distinct[float64(id)] = true
	}
	shown := 0
	for cursor := math.Inf(1); ; {
		var page []float64
		for _, score := range scores {
			if score < cursor && len(page) < pageSize {
				page = append(page, score)
			}
		}
		if len(page) == 0 {
			break
		}
		shown, cursor = shown+len(page), page[len(page)-1]
	}
	say("%d ids, distinct scores: %d", len(scores), len(distinct))
	say("scrolling to the end shows %d of %d posts", shown, burst)
}

// idsAsIntegers keeps all 64 bits, in the list and in the cursor.
func idsAsIntegers(_ context.Context, say say) {
	list := must.Get(timeline.NewList(timeline.DefaultCap))
	for id := firstID; id < firstID+burst; id++ {
		list.Add(id)
	}
	shown := 0
	for page := list.Before(nil, 0, pageSize); len(page) > 0; {
		shown += len(page)
		page = list.Before(nil, page[len(page)-1], pageSize)
	}
	say("scrolling to the end shows %d of %d posts", shown, burst)
}
