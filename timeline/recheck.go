package timeline

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/internal/localcache"
)

// A process keeps the follows and posts that it has read. To read them again after each
// Options.Recheck would cost every page several queries, although few of them change.
// So once in that time the feed asks the stores which have changed, and drops only those.
//
// A store records a change in the same step as it makes it. No crash can separate the
// two, and the shared cache has no part in it.
//
// A Source has no such record, so a feed over one keeps nothing for longer than Recheck.

// maxKnownPulled is the most pulled authors that a process keeps. With more, it asks the
// post store which of a reader's authors are pulled, once in each Options.Recheck.
const maxKnownPulled = 10_000

// A recheck keeps what a feed has read from its own stores up to date.
type recheck struct {
	*localcache.Poller
	posts  Posts
	pulled atomic.Pointer[pulledAuthors]
}

// pulledAuthors is who had a pulled post at one poll. It does not change.
type pulledAuthors struct {
	authors []int64 // in ascending order
	partial bool    // there are more than maxKnownPulled
	version int64   // rises whenever the pulled authors may have changed
}

func newRecheck(f *Feed) *recheck {
	r := &recheck{posts: f.posts}
	r.pulled.Store(&pulledAuthors{})
	r.Poller = localcache.NewPoller(f.opts.Recheck,
		localcache.Tail(f.follows.FollowChanges, f.views), localcache.Tail(f.posts.Deletions, f.postsByID), r.readPulled)
	return r
}

func (r *recheck) readPulled(ctx context.Context) error {
	authors, err := r.posts.PulledAuthors(ctx, maxKnownPulled+1)
	if err != nil {
		return err
	}
	partial := len(authors) > maxKnownPulled
	if last := r.pulled.Load(); partial || !slices.Equal(authors, last.authors) {
		r.pulled.Store(&pulledAuthors{authors, partial, last.version + 1})
	}
	return nil
}

// pulledPosted makes readers in this process pull an author from now on.
func (r *recheck) pulledPosted(author int64) {
	if !inSorted(r.pulled.Load().authors, author) {
		r.Expire()
	}
}

// catchUp returns once what the process keeps is less than Options.Recheck out of date.
func (f *Feed) catchUp(ctx context.Context) error {
	if f.recheck == nil {
		return nil
	}
	return wrap("checking for changes", f.recheck.Wait(ctx))
}

// pulledAmong returns those of authors whose lists a reader must pull, and the version
// of the pulled authors that says so.
func (f *Feed) pulledAmong(ctx context.Context, authors []int64) (pulled []int64, version int64, err error) {
	var isPulled func(author int64) bool
	if f.recheck != nil {
		known := f.recheck.pulled.Load()
		if known.partial {
			pulled, err = f.posts.Pulled(ctx, authors)
			return pulled, known.version, err
		}
		isPulled, version = func(author int64) bool { return inSorted(known.authors, author) }, known.version
	} else {
		check, err := f.servers.forReader(ctx, time.Now())
		if err != nil {
			return nil, 0, nil //nolint:nilerr // the cache is down, so no list will be read
		}
		isPulled, version = check.state.isPulled, check.state.pulledVersion
	}
	for _, author := range authors {
		if isPulled(author) {
			pulled = append(pulled, author)
		}
	}
	return pulled, version, nil
}
