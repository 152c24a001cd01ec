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
	rtree = "tidwall/rtree, tuned"
	bare  = "a bare net/http handler"
)

var tuned = []string{"rtree"}

var targets = []target{
	{benchmark: "Fleet", work: "100,000 drivers, moves and searches", beside: rtree, peers: tuned, ratio: 5},
	{benchmark: "Fleet", work: "100,000 drivers, moves and searches", beside: "its own Nearby", peers: []string{"rtree-nearby"}, ratio: 15},
	{benchmark: "FleetMillion", work: "1,000,000 drivers, the same", beside: rtree, peers: tuned, ratio: 4},
	{benchmark: "Move", work: "Move", beside: rtree, peers: tuned, ratio: 3},
	{benchmark: "Nearest", work: "Nearest 10", beside: rtree, peers: tuned, ratio: 2},
	{benchmark: "Within", work: "All within 500 m", beside: rtree, peers: tuned, ratio: 2},
	{benchmark: "PointMemory", work: "A point with its id and time", bytes: 80},
	{benchmark: "Base62Append", work: "base62.Append", beside: "jxskiss/base62", ratio: 1.8},
	{benchmark: "Base62Decode", work: "base62.Decode", beside: "jxskiss/base62", ratio: 1},
	{benchmark: "Key", work: "A permuted key, refills included", beside: "one time.Now", ratio: 0.25},
	{benchmark: "Snowflake", work: "A Snowflake id", beside: "bwmarrin/snowflake", ratio: 1},
	{benchmark: "TimelineAdd", work: "Add to 4,096 full timelines", beside: "tidwall/btree", ratio: 8},
	{benchmark: "TimelinePage", work: "A page of 20", beside: "tidwall/btree", ratio: 2},
	{benchmark: "TimelineMemory", work: "An id in a timeline", bytes: 9},
	{benchmark: "Counter", work: "Counter", beside: "xsync", ratio: 0.9},
	{benchmark: "KeyedCounter", work: "Keyed counter", beside: "xsync", ratio: 0.7},
	{benchmark: "LimiterHotKey", work: "Limiter, one hot key", beside: "the best of three", ratio: 2},
	{benchmark: "LimiterMillionKeys", work: "Limiter, 1,000,000 keys", beside: "the best of three", ratio: 2},
	{benchmark: "LimiterMemory", work: "A limiter's key, less its text", bytes: 64},
	{benchmark: "Transition", work: "A pure trip transition", beside: "qmuntal/stateless", ratio: 20},
	{benchmark: "RedisNearest", work: "Nearest 10 on Redis", beside: "one GEOSEARCH of 2 km", ratio: 20},
	{benchmark: "RedisFanOut", work: "Fan-out on Redis", beside: "pipelined ZADD and trim", ratio: 0.7},
	{benchmark: "RedisFanOut", work: "Its memory for an id", beside: "a sorted set", ratio: 10, unit: "B/item"},
	{benchmark: "RedisLimiter", work: "Limiter on Redis, 64 callers", beside: "redis_rate", ratio: 3},
	{benchmark: "Redirects", work: "Redirects, with clicks counted", beside: bare, ratio: 0.75},
	{benchmark: "FeedPages", work: "Hydrated feed pages", beside: bare, ratio: 0.5},
	{benchmark: "PingsAndNearby", work: "Pings and nearby searches", beside: bare, ratio: 0.6},
}
