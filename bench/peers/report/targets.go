package main

// A target is one row of the table. It compares BenchmarkNAME/impl=gathuni with the
// same benchmark's other impls.
type target struct {
	benchmark string
	work      string
	beside    string
	// peers limits which impls compete; empty means all. The fastest counts.
	peers []string
	// ratio is the least wanted of the peer's time over ours.
	ratio float64
	// bytes, in place of ratio, is the most wanted of our B/item.
	bytes float64
	// unit is what the ratio compares, if not time.
	unit string
}

const (
	rtree    = "tidwall/rtree, tuned"
	planar   = "tidwall/rtree, ids only"
	jxskiss  = "jxskiss/base62"
	limiters = "the best of two"
	bare     = "a bare net/http handler"
)

var tuned = []string{"rtree"}

var targets = []target{
	{benchmark: "Index/work=mix/city=dhaka/goroutines=1", work: "100,000 drivers, moves and searches, 1 goroutine", beside: rtree, peers: tuned, ratio: 2},
	{benchmark: "Index/work=mix/city=dhaka/goroutines=2", work: "100,000 drivers, moves and searches, 2 goroutines", beside: rtree, peers: tuned, ratio: 6},
	{benchmark: "Index/work=mix/city=dhaka/goroutines=2", work: "100,000 drivers, moves and searches, 2 goroutines", beside: "its own Nearby", peers: []string{"rtree-nearby"}, ratio: 15},
	{benchmark: "Index/work=million/city=dhaka/goroutines=2", work: "1,000,000 drivers, the same", beside: rtree, ratio: 4},
	{benchmark: "Index/work=move/city=dhaka/goroutines=1", work: "Move, 1 goroutine", beside: rtree, ratio: 3},
	{benchmark: "Index/work=move/city=dhaka/goroutines=2", work: "Move, 2 goroutines", beside: rtree, ratio: 3},
	{benchmark: "Index/work=nearest/city=dhaka/goroutines=1", work: "Nearest 10, 1 goroutine", beside: rtree, ratio: 2.5},
	{benchmark: "Index/work=nearest/city=dhaka/goroutines=2", work: "Nearest 10, 2 goroutines", beside: rtree, ratio: 2},
	{benchmark: "Index/work=within/city=dhaka/goroutines=2", work: "All within 500 m, 2 goroutines", beside: rtree, ratio: 2},
	{benchmark: "Index/work=mix/city=berlin/goroutines=1", work: "Random ids: moves and searches, 1 goroutine", beside: planar, ratio: 2},
	{benchmark: "Index/work=mix/city=berlin/goroutines=2", work: "Random ids: moves and searches, 2 goroutines", beside: planar, ratio: 5},
	{benchmark: "Index/work=move/city=berlin/goroutines=1", work: "Random ids: move, 1 goroutine", beside: planar, ratio: 3},
	{benchmark: "Index/work=move/city=berlin/goroutines=2", work: "Random ids: move, 2 goroutines", beside: planar, ratio: 3},
	{benchmark: "Index/work=nearest/city=berlin/goroutines=1", work: "Random ids: nearest 10, 1 goroutine", beside: planar, ratio: 2.5},
	{benchmark: "Index/work=nearest/city=berlin/goroutines=2", work: "Random ids: nearest 10, 2 goroutines", beside: planar, ratio: 2},
	{benchmark: "Index/work=memory", work: "A point with its id and time", bytes: 80},
	{benchmark: "Base62/work=append-7/goroutines=1", work: "base62.Append, 7 digits, 1 goroutine", beside: jxskiss, ratio: 1.8},
	{benchmark: "Base62/work=append-7/goroutines=2", work: "base62.Append, 7 digits, 2 goroutines", beside: jxskiss, ratio: 1.8},
	{benchmark: "Base62/work=append-64bit/goroutines=1", work: "base62.Append, 64 bits", beside: jxskiss, ratio: 1.8},
	{benchmark: "Base62/work=decode/goroutines=1", work: "base62.Decode", beside: jxskiss, ratio: 1},
	{benchmark: "Key", work: "A permuted key, refills included", beside: "one time.Now", ratio: 0.25},
	{benchmark: "Snowflake", work: "A Snowflake id", beside: "bwmarrin/snowflake", ratio: 1},
	{benchmark: "Timeline/work=add/goroutines=1", work: "Add to 4,096 full timelines, 1 goroutine", beside: "tidwall/btree", ratio: 8},
	{benchmark: "Timeline/work=add/goroutines=2", work: "Add to 4,096 full timelines, 2 goroutines", beside: "tidwall/btree", ratio: 8},
	{benchmark: "Timeline/work=page/goroutines=1", work: "A page of 20", beside: "tidwall/btree", ratio: 2},
	{benchmark: "Timeline/work=memory", work: "An id in a timeline", bytes: 9},
	{benchmark: "Counter", work: "Counter", beside: "xsync", ratio: 0.9},
	{benchmark: "KeyedCounter/work=zipf/goroutines=1", work: "Keyed counter, 1 goroutine", beside: "xsync", ratio: 1},
	{benchmark: "KeyedCounter/work=zipf/goroutines=2", work: "Keyed counter, 2 goroutines", beside: "xsync", ratio: 1},
	{benchmark: "Limiter/work=million-keys/goroutines=1", work: "Limiter, 1,000,000 keys, 1 goroutine", beside: limiters, ratio: 2},
	{benchmark: "Limiter/work=million-keys/goroutines=2", work: "Limiter, 1,000,000 keys, 2 goroutines", beside: limiters, ratio: 2},
	{benchmark: "Limiter/work=hot-admitted/goroutines=1", work: "Limiter, one key admitted, 1 goroutine", beside: "go-limiter", ratio: 1.5},
	{benchmark: "Limiter/work=hot-admitted/goroutines=2", work: "Limiter, one key admitted, 2 goroutines", beside: limiters, ratio: 1.5},
	{benchmark: "Limiter/work=hot-denied/goroutines=1", work: "Limiter, one key denied, 1 goroutine", beside: "go-limiter", ratio: 2},
	{benchmark: "Limiter/work=hot-denied/goroutines=2", work: "Limiter, one key denied, 2 goroutines", beside: limiters, ratio: 2},
	{benchmark: "Limiter/work=memory", work: "A limiter's key, less its text", bytes: 64},
	{benchmark: "Transition", work: "A pure trip transition", beside: "qmuntal/stateless", ratio: 20},
	{benchmark: "RedisNearest", work: "Nearest 10 on Redis", beside: "one GEOSEARCH of 2 km", ratio: 30},
	{benchmark: "RedisFanOut", work: "Fan-out on Redis", beside: "pipelined ZADD and trim", ratio: 0.7},
	{benchmark: "RedisFanOut", work: "Its memory for an id", beside: "a sorted set", ratio: 10, unit: "B/item"},
	{benchmark: "RedisLimiter", work: "Limiter on Redis, 64 callers", beside: "redis_rate", ratio: 3},
	{benchmark: "Redirects", work: "Redirects, with clicks counted", beside: bare, ratio: 0.75},
	{benchmark: "FeedPages", work: "Hydrated feed pages", beside: bare, ratio: 0.5},
	{benchmark: "PingsAndNearby", work: "Pings and nearby searches", beside: bare, ratio: 0.6},
}
