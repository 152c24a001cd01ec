package counter

import "context"

// DefaultShards is the number of shards over which a store spreads a busy key.
const DefaultShards = 10

// An Epoch names the adds that one source took between two flushes. It has its name
// from its first add on, so a copy restored from a snapshot has the same name.
type Epoch struct {
	// Source names a shard, or shards that are sealed together. It is random text of
	// at most 64 ASCII bytes. A store that loses its state or goes back to a snapshot
	// draws a new Source, and adds nothing more to the epochs of the old one: they
	// may have been flushed since, and then the sink would ignore the adds.
	Source string
	// Seq is positive, and rises with each epoch of the source. A store that can go back
	// to a snapshot keeps it at or above its clock in microseconds, so that a sink can
	// recognise an old epoch of a source that it has forgotten.
	Seq int64
}

// A Store holds the live shards of a [Sharded], and need not be durable.
//
// Each source in it has an open epoch, which takes adds, and at most one sealed
// epoch, which no longer changes. Nothing is atomic across sources, so they may sit
// on different servers. It checks its arguments with [ValidateAdd] and
// [ValidateKeys]. Results are read-only, and the store does not change them later.
type Store interface {
	// Add atomically adds delta, which is not zero, to key in the open epoch of any
	// one source; a negative one goes to the tally's Subtracted.
	// It is the only method that is not safe to call twice, and Sharded
	// never repeats it. A store whose client resends commands must give each call
	// an id and recognise the repeat. It returns [ErrFull], having added nothing,
	// at its bound on keys or at [MaxShardCount].
	Add(ctx context.Context, key string, delta int64) error
	// Read returns the counts of keys in every open and sealed epoch, each epoch at
	// most once and in any order. It reads the two epochs of a source atomically.
	// Zero counts and empty tallies may be left out. Keys may repeat.
	Read(ctx context.Context, keys []string) ([]Tally, error)
	// Seal atomically seals the open epoch and opens the next, in each source that
	// has no sealed one. It may skip an empty epoch. It seals the sources that it
	// can reach, even if it returns an error for others.
	Seal(ctx context.Context) error
	// Sealed returns the sealed epochs in any order, each one whole, unless it was
	// dropped during the call. With an error it may still return those of the
	// sources that it could reach.
	Sealed(ctx context.Context) ([]Tally, error)
	// Drop atomically forgets the epoch if it is sealed, and otherwise does nothing.
	Drop(ctx context.Context, epoch Epoch) error
}

// A Sink holds the durable totals of a [Sharded].
//
// A flush seals an epoch, merges it into the sink, and only then drops it, so a
// failure loses nothing. Nothing doubles either, because the sink remembers the
// running totals that it has merged and takes only what is above them.
//
// That memory stays small. A source seals its next epoch only after the last was
// dropped, so the arrival of an epoch proves that the earlier ones are complete.
// The sink keeps only the latest epoch of each source. A durable sink forgets a
// source after weeks of silence, and then ignores the epochs that it may have merged.
//
// The sink checks its arguments with [Tally.Validate] and [ValidateKeys], and keeps
// no map or slice of them. Results belong to the caller. Both methods are safe to call twice.
type Sink interface {
	// Merge takes up to [MaxBatch] keys of an epoch, or none, in one transaction
	// that excludes other merges of the same source:
	//
	//   - If Seq is below the source's latest, it does nothing.
	//   - If Seq is above, it becomes the latest, and the source's remembered counts
	//     are forgotten.
	//   - Each count that is above the remembered one, or above zero if there is
	//     none, replaces it. The key's total gains the rise in its Counts, less the
	//     rise in its Subtracted. Totals stop at either end of int64.
	Merge(ctx context.Context, t Tally) error
	// Read returns, from one snapshot that includes every finished Merge, the total
	// of each key in order, and the latest epoch of each known source among sources,
	// with its remembered counts of keys. Keys may repeat; sources do not.
	Read(ctx context.Context, keys, sources []string) (totals []int64, latest []Tally, err error)
}
