package timeline

import (
	"context"
	"time"
)

// A fan-out keeps the pages of followers that it reads, so that the author's next
// post need not read them again.
//
// A page that lacked a new follower would lose them a post, so no TTL is short enough.
// Instead a page records the version that its author's followers had just before it
// was read, and serves only while the store gives the same. A step then reads one
// number in place of a batch of ids.

// followerPageTTL only lets the pages of authors who have stopped posting go.
const followerPageTTL = 24 * time.Hour

// A followerPageKey names the page of an author's followers with ids above after.
type followerPageKey struct{ author, after int64 }

type followerPage struct {
	followers []int64 // shared, and never changed
	version   int64
}

func (p followerPage) bytes() int { return entryBytes + 8*cap(p.followers) }

// followers returns a batch of an author's present followers, and one more if there is one.
func (f *Feed) followers(ctx context.Context, author, after int64) ([]int64, error) {
	if f.tail != nil { // a Source has no version to check a page by
		return f.reader.Followers(ctx, author, after, f.opts.Batch+1)
	}
	version, err := f.follows.FollowersVersion(ctx, author)
	if err != nil {
		return nil, err
	}
	key := followerPageKey{author, after}
	if page, found := f.followerPages.Get(key); found && page.version == version {
		return page.followers, nil
	}
	ticket := f.followerPages.Ticket()
	followers, err := f.reader.Followers(ctx, author, after, f.opts.Batch+1)
	if err == nil {
		f.followerPages.Put(ticket, key, followerPage{followers, version})
	}
	return followers, err
}
