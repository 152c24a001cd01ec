package counter

// Bounds on arguments and settings.
const (
	// MaxKeyBytes limits a key and a batch ID.
	MaxKeyBytes = 256
	// MaxBatch limits the keys in one read, and in one [Sink.Merge].
	MaxBatch = 5000
	// MaxDelta limits the amount of one add, up or down.
	MaxDelta int64 = 1 << 40
	// MaxShards limits the shards of a key.
	MaxShards = 256
	// MaxShardCount limits what one shard gathers for a key between flushes, in each
	// direction. A float64, and so a Redis script, holds every count up to it exactly.
	MaxShardCount int64 = 1<<53 - 1
	// MaxBatchBuckets limits a [BucketBatch], so that any batch fits one event.
	MaxBatchBuckets = 500
	// MaxPoints limits a series. A month of minutes fits.
	MaxPoints = 50_000
)
