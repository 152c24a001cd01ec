package main

import (
	"math"
	"runtime"

	"github.com/gathuni/gathuni/timeline"
)

// Bytes an id in a timeline.
const (
	rawBytes          = 16                   // a score and a member
	guessedRedisBytes = 800e9 / (30e6 * 800) // what the usual guess of 800 GB comes to
	sortedSetBytes    = 121                  // measured on Redis 7.0.15, with 800 ids
	packedBytes       = 9.1                  // likewise, in redisstore's layout
)

func feedSums(a assumptions) func(printer) error {
	var users, posts, loads, peak, followers, following, celebrity float64
	var pushRate, postBytes, photoShare, photoBytes, loadBytes, limit, node float64
	a.amount(&users, "users", 30e6, "daily active users")
	a.amount(&posts, "posts", 0.2, "posts by a user in a day")
	a.amount(&loads, "loads", 10, "feed loads by a user in a day")
	a.between(&peak, "feed-peak", 5, 1, maxAssumption, "the feed's peak traffic over its average")
	a.amount(&followers, "followers", 200, "followers of an average author")
	a.amount(&following, "following", 300, "authors whom a reader follows")
	a.amount(&celebrity, "celebrity", 20e6, "followers of a celebrity")
	a.amount(&pushRate, "push-rate", 100e3, "pushes a second by all workers together")
	a.amount(&postBytes, "post-bytes", 1e3, "bytes of a post's row")
	a.between(&photoShare, "photo-share", 0.7, 0, 1, "share of posts with a photo")
	a.amount(&photoBytes, "photo-bytes", 2e6, "bytes of a photo in all its sizes")
	a.amount(&loadBytes, "load-bytes", 3e6, "bytes of the images in one feed load")
	a.whole(&limit, "cap", timeline.DefaultCap, 1, timeline.MaxCap, "ids in a timeline")
	a.amount(&node, "node-bytes", 64e9, "bytes of memory in a node")

	return func(out printer) error {
		inProcess, err := listBytes(int(limit))
		if err != nil {
			return err
		}
		out.title("2. A social feed")
		written := users * posts
		read := users * loads
		out.scene("Rates")
		out.sum("Posts a second", figure(written/secondsADay), "%s users x %s a day / 86,400", users, posts)
		out.sum("  at peak", figure(written/secondsADay*peak), "x %s", peak)
		out.sum("Feed loads a second", figure(read/secondsADay), "%s users x %s a day / 86,400", users, loads)
		out.sum("  at peak", figure(read/secondsADay*peak), "x %s", peak)
		out.sum("Loads for each post", figure(read/written), "%s / %s", loads, posts)

		out.scene("Fan-out")
		out.sum("Pull: queries a second", figure(read/secondsADay*peak*following), "peak loads x %s followed authors", following)
		out.sum("Push: writes a second", figure(written/secondsADay*followers), "average posts x %s followers", followers)
		out.sum("Pushing a celebrity's post", figure(celebrity/pushRate)+" s", "%s followers / %s a second", celebrity, pushRate)

		photos := written * photoShare * photoBytes
		out.scene("Storage and bandwidth")
		out.sum("Rows a day", inBytes(written*postBytes), "%s posts x %s B", written, postBytes)
		out.sum("Rows a year", inBytes(written*postBytes*daysAYear), "x 365")
		out.sum("Photos a day", inBytes(photos), "%s%% of the posts x %s B", photoShare*100, photoBytes)
		out.sum("Photos a year", inBytes(photos*daysAYear), "x 365")
		out.sum("Images sent a day", inBytes(read*loadBytes), "%s loads x %s B", read, loadBytes)
		out.sum("Bandwidth", inUnits(read*loadBytes*8/secondsADay, "bit/s"), "x 8 / 86,400")

		out.scene(english.Sprintf("Cache: %s timelines of %s ids, on nodes of %s with no headroom or replicas",
			figure(users), figure(limit), inBytes(node)))
		for _, layout := range []struct {
			name, source string
			bytes        float64
		}{
			{"Raw", "a score and a member", rawBytes},
			{"Sorted sets, guessed", "the usual guess", guessedRedisBytes},
			{"Sorted sets, in Redis", "measured on Redis 7.0.15 with 800 ids", sortedSetBytes},
			{"Packed, in Redis", "measured on Redis 7.0.15 with 800 ids", packedBytes},
			{"timeline.List", "measured just now in this process", inProcess},
		} {
			total := users * limit * layout.bytes
			out.sum(layout.name, inBytes(total), "nodes: %s; %s B an id, "+layout.source, math.Ceil(total/node), layout.bytes)
		}
		return nil
	}
}

// listBytes fills a few megabytes of lists, and returns the heap's growth for each id.
func listBytes(limit int) (float64, error) {
	lists := make([]*timeline.List, 1+500_000/(limit+8))
	before := liveHeap()
	for i := range lists {
		list, err := timeline.NewList(limit)
		if err != nil {
			return 0, err
		}
		for id := range int64(limit) {
			list.Add(id + 1)
		}
		lists[i] = list
	}
	grown := liveHeap() - before
	runtime.KeepAlive(lists)
	return grown / float64(len(lists)*limit), nil
}

func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // what a sync.Pool held outlives one collection
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
