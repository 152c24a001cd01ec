package timeline

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
)

// A Source reads the posts and follows in an application's own tables. Each method is
// one query, and the TimelineSource suite of package storetest checks them. For
// Postgres and SQLite, the TimelineSource method of package sqlstore writes them for you.
//
// Every method is safe for concurrent use and sees every commit that has returned, so
// none may read from a lagging replica. A live post is one that is published and not
// deleted. Post.Pulled is left false. Lists of ids are never empty, n is at least 1,
// and the caller owns the results. Post ids grow with time and are never used again.
type Source interface {
	// Get returns the live posts among ids, in any order.
	Get(ctx context.Context, ids []int64) ([]Post, error)
	// Recent returns the n newest live posts with ids up to and including maxID by any
	// of up to MaxFollowing+1 authors, newest first.
	Recent(ctx context.Context, authors []int64, maxID int64, n int) ([]Post, error)
	// Latest is Recent for all authors.
	Latest(ctx context.Context, maxID int64, n int) ([]Post, error)
	// Following returns a user's follows, in any order.
	Following(ctx context.Context, user int64) ([]Follow, error)
	// Followers returns an author's first n followers with ids above after, in
	// ascending order.
	Followers(ctx context.Context, author, after int64, n int) ([]int64, error)
}

// A Follow is one of the authors whom a user follows, as a [Source] reports it.
type Follow struct {
	Author int64
	// Version is any number that differs after an unfollow and a new follow, such as
	// the row's id or the microsecond of its creation. It is how a reader notices that
	// the posts in between were not pushed. Leave it 0 if the table has nothing of the
	// kind: home lists are then rebuilt after at most a minute.
	Version int64
}

const (
	// sourceMaxAge is the default of Options.MaxAge for a feed over a Source.
	sourceMaxAge = 10 * time.Minute
	// unversionedMaxAge is how long a home list serves if a follow has no version.
	unversionedMaxAge = time.Minute
)

// NewFromSource returns a feed over an application's own tables, which it only reads.
// The cache must serve no other posts and follows than these.
//
// Run [Feed.Run] in each process. It finds new posts by itself and delivers them.
// After a commit, call [Feed.Posted], [Feed.Deleted] or [Feed.FollowsChanged] to show the
// change at once. If a crash or another program leaves the call out, the change shows
// a few seconds later. The exception is a post that becomes live over a minute after
// one with a larger id. Only Posted delivers that, and only to this feed's cache;
// otherwise it waits for Options.MaxAge.
//
// Pages stay right where no Run serves the cache, but each list is then rebuilt every
// Options.Recheck. So it is for the first minute or so of a new cache.
//
// The methods that write to the stores, and Prepare, return [errors.ErrUnsupported].
func NewFromSource(source Source, cache Cache, opts *Options) (*Feed, error) {
	if source == nil || cache == nil {
		return nil, fmt.Errorf("%w: a feed needs a source and a cache", ErrInvalid)
	}
	var settings Options
	if opts != nil {
		settings = *opts
	}
	settings.MaxAge = cmp.Or(settings.MaxAge, sourceMaxAge)
	f, err := newFeed(cache, &settings)
	if err != nil {
		return nil, err
	}
	reader := sourceReader{source}
	f.reader = reader
	f.keepReadsFor(f.opts.Recheck)
	f.tail = newTail(f, reader)
	f.queue = f.tail
	f.servers.inspect = f.tail.inspect
	return f, nil
}

// checkWritable refuses the calls that only a feed with its own stores can serve.
func (f *Feed) checkWritable() error {
	if f.tail != nil {
		return fmt.Errorf("timeline: %w: a feed only reads its Source; commit the change yourself, "+
			"and then call Posted, Deleted or FollowsChanged", errors.ErrUnsupported)
	}
	return nil
}

// A sourceReader gives a Source the read methods of [Posts] and [Follows]. It refuses
// results in the wrong order, on which a page would be wrong or a fan-out never end.
type sourceReader struct{ Source }

func (r sourceReader) Recent(ctx context.Context, authors []int64, before int64, n int) ([]Post, error) {
	posts, err := r.Source.Recent(ctx, authors, maxIDBelow(before), n)
	if err != nil {
		return nil, err
	}
	return posts, checkNewestFirst("Recent", posts, maxIDBelow(before), n)
}

func (r sourceReader) Latest(ctx context.Context, maxID int64, n int) ([]Post, error) {
	posts, err := r.Source.Latest(ctx, maxID, n)
	if err != nil {
		return nil, err
	}
	return posts, checkNewestFirst("Latest", posts, maxID, n)
}

func checkNewestFirst(method string, posts []Post, maxID int64, n int) error {
	if len(posts) > n {
		return fmt.Errorf("%w: Source.%s returned %d posts when asked for %d", ErrInvalid, method, len(posts), n)
	}
	for _, p := range posts {
		if p.ID < 1 || p.ID > maxID {
			return fmt.Errorf("%w: Source.%s returned post %d where the next id must be 1 to %d",
				ErrInvalid, method, p.ID, maxID)
		}
		maxID = p.ID - 1
	}
	return nil
}

func (r sourceReader) Followers(ctx context.Context, author, after int64, n int) ([]int64, error) {
	followers, err := r.Source.Followers(ctx, author, after, n)
	if err != nil {
		return nil, err
	}
	for _, follower := range followers {
		if follower <= after {
			return nil, fmt.Errorf("%w: Source.Followers returned user %d after %d", ErrInvalid, follower, after)
		}
		after = follower
	}
	return followers, nil
}

// Following has no stored version to return, so it returns a hash of the follows.
func (r sourceReader) Following(ctx context.Context, user int64) (Following, error) {
	follows, err := r.Source.Following(ctx, user)
	if err != nil {
		return Following{}, err
	}
	if len(follows) > MaxFollowing {
		return Following{}, fmt.Errorf("%w: %d, and the limit is %d", ErrFull, len(follows), MaxFollowing)
	}
	authors := make([]int64, len(follows))
	var sum uint64 // of hashes, so that the order of the follows does not matter
	for i, follow := range follows {
		authors[i] = follow.Author
		if follow.Version == 0 {
			follow.Version = currentPeriod(user)
		}
		sum += uint64(hashIDs(follow.Author, follow.Version))
	}
	slices.Sort(authors)
	return Following{Authors: slices.Compact(authors), Version: int64(sum >> 1)}, nil
}

// currentPeriod returns a number that changes every unversionedMaxAge, at a different
// moment for each user so that their rebuilds do not come together.
func currentPeriod(user int64) int64 {
	const length = int64(unversionedMaxAge)
	return (time.Now().UnixNano() + hashIDs(user)%length) / length
}

// hashIDs returns a hash that is not negative, and is the same in every process.
func hashIDs(ids ...int64) int64 {
	bytes := make([]byte, 0, 16)
	for _, id := range ids {
		bytes = binary.BigEndian.AppendUint64(bytes, uint64(id))
	}
	return int64(xxhash.Sum64(bytes) >> 1)
}

// maxIDBelow returns the largest id that a cursor allows. The cursor 0 allows any.
func maxIDBelow(before int64) int64 {
	if before == 0 {
		return math.MaxInt64
	}
	return max(before, 1) - 1
}
