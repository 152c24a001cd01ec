package timeline

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/gathuni/gathuni/internal/localcache"
)

const (
	// viewCacheBytes bounds a feed's cache of views, and localCacheBytes each of its others.
	viewCacheBytes  = 128 << 20
	localCacheBytes = 32 << 20
	// entryBytes is roughly what one entry in them takes, apart from its slices.
	entryBytes = 128
)

// A reader reads posts and follows, from a feed's own stores or from a Source.
type reader interface {
	Get(ctx context.Context, ids []int64) ([]Post, error)
	Recent(ctx context.Context, authors []int64, before int64, n int) ([]Post, error)
	Following(ctx context.Context, user int64) (Following, error)
	Followers(ctx context.Context, author, after int64, n int) ([]int64, error)
}

// A queue holds the posts whose fan-out has not ended.
type queue interface {
	Pending(ctx context.Context, n int) ([]Post, error)
	Delivered(ctx context.Context, p Post) error
}

// A Feed keeps home and user timelines. It is safe for concurrent use, and any
// number of feeds with the same options can share the same stores.
type Feed struct {
	reader reader
	queue  queue
	cache  Cache
	opts   Options

	// A feed has either stores of its own, or the tail of a Source.
	posts   Posts
	follows Follows
	recheck *recheck
	tail    *tail

	// What the feed has lately read from the durable stores.
	views         *localcache.Cache[int64, view] // by reader
	postsByID     *localcache.Cache[int64, Post] // the zero Post stands for a deleted one
	followerPages *localcache.Cache[followerPageKey, followerPage]

	servers serverWatch

	rebuilds singleflight.Group
	queries  *semaphore.Weighted // held around Posts.Recent

	draining *semaphore.Weighted // a mutex for progress that a context can give up on
	progress map[int64]Job       // the fan-outs that Drain has begun, by post id

	counters counters
}

// New returns a feed over the given stores. The cache must serve no other
// posts and follows than these.
func New(posts Posts, follows Follows, cache Cache, opts *Options) (*Feed, error) {
	if posts == nil || follows == nil || cache == nil {
		return nil, fmt.Errorf("%w: a feed needs posts, follows and a cache", ErrInvalid)
	}
	f, err := newFeed(cache, opts)
	if err != nil {
		return nil, err
	}
	f.posts = posts
	f.follows = follows
	f.reader = struct {
		Posts
		Follows
	}{posts, follows}
	f.queue = posts
	f.keepReadsFor(f.opts.MaxAge)
	f.recheck = newRecheck(f)
	record := &recordKeeper{posts: posts, recheck: f.opts.Recheck}
	f.servers.inspect = record.inspect
	return f, nil
}

// newFeed returns a feed that has no stores yet.
func newFeed(cache Cache, opts *Options) (*Feed, error) {
	o, err := cmp.Or(opts, &Options{}).withDefaults()
	if err != nil {
		return nil, err
	}
	return &Feed{
		cache: cache, opts: o,

		followerPages: localcache.New[followerPageKey](followerPageTTL, localCacheBytes, followerPage.bytes),

		servers:  serverWatch{cache: cache, recheck: o.Recheck},
		queries:  semaphore.NewWeighted(int64(o.Rebuilds)),
		draining: semaphore.NewWeighted(1),
	}, nil
}

// keepReadsFor makes the caches of follows and posts.
func (f *Feed) keepReadsFor(ttl time.Duration) {
	f.views = localcache.New[int64](ttl, viewCacheBytes, view.bytes)
	f.postsByID = localcache.New[int64, Post](ttl, localCacheBytes/entryBytes, nil)
}

// NewMemoryFeed returns a feed that keeps everything in this process and
// forgets it all on exit.
func NewMemoryFeed(opts *Options) (*Feed, error) {
	cache, err := NewMemoryCache(nil)
	if err != nil {
		return nil, err
	}
	return New(NewMemoryPosts(), NewMemoryFollows(), cache, opts)
}

// Post stores a post and returns when every follower can see it. It is safe
// to repeat. With an error that wraps [ErrPending], the post is returned too.
func (f *Feed) Post(ctx context.Context, author, id int64) (Post, error) {
	p, err := f.store(ctx, author, id)
	if err != nil {
		return Post{}, err
	}
	job := NewJob(p)
	for done := false; !done; {
		job, done, err = f.Step(ctx, job)
		if err != nil {
			return p, fmt.Errorf("%w: %w", ErrPending, err)
		}
	}
	return p, nil
}

// Submit is like [Feed.Post], but returns when the author can see the post,
// and leaves the fan-out to [Feed.Run] or [Feed.Drain].
func (f *Feed) Submit(ctx context.Context, author, id int64) (Post, error) {
	p, err := f.store(ctx, author, id)
	if err != nil {
		return Post{}, err
	}
	return p, f.Posted(ctx, p)
}

func (f *Feed) store(ctx context.Context, author, id int64) (Post, error) {
	p, err := f.Prepare(ctx, author, id)
	if err != nil {
		return Post{}, err
	}
	p, err = f.posts.Add(ctx, p)
	return p, wrap("adding a post", err)
}

// Prepare decides whether a new post is pushed or pulled, and writes nothing.
// It is for callers with a transaction of their own: add the post to the post
// store and its [NewPostCreated] event to the outbox, commit, and then call
// [Feed.Posted].
func (f *Feed) Prepare(ctx context.Context, author, id int64) (Post, error) {
	if err := cmp.Or(f.checkWritable(), checkIDs(author, id)); err != nil {
		return Post{}, err
	}
	counts, err := f.follows.Counts(ctx, author)
	if err != nil {
		return Post{}, wrap("counting followers", err)
	}
	return Post{ID: id, Author: author, Pulled: counts.Followers > f.opts.Threshold}, nil
}

// Posted shows a committed post to its author at once, and a pulled post to
// everyone. Fan-out does this again, so a crash before Posted loses nothing,
// and neither does an error that wraps [ErrPending].
//
// Over a [Source] it also queues the post for this feed's [Feed.Run], and only p's ID
// and Author matter. Call it too when an old post is published or restored.
func (f *Feed) Posted(ctx context.Context, p Post) error {
	if err := checkIDs(p.Author, p.ID); err != nil {
		return err
	}
	if f.tail != nil {
		f.tail.announce(p)
	}
	if err := f.pushToAuthor(ctx, p); err != nil {
		return fmt.Errorf("%w: %w", ErrPending, err)
	}
	return nil
}

// pushToAuthor adds a post to its author's own two lists.
func (f *Feed) pushToAuthor(ctx context.Context, p Post) error {
	if p.Pulled && f.recheck != nil {
		f.recheck.pulledPosted(p.Author)
	}
	keys := []Key{{AuthorList, p.Author}, {HomeList, p.Author}}
	return wrap("pushing to the author", f.push(ctx, keys, p.ID))
}

// push adds a post to lists, on servers that the other feeds know this one to use.
func (f *Feed) push(ctx context.Context, keys []Key, id int64) error {
	_, err := f.servers.forWriter(ctx, time.Now())
	if err == nil {
		err = f.cache.Push(ctx, keys, id)
	}
	if err != nil {
		f.cacheFailed(ctx, err)
	}
	return err
}

// Delete removes a post from every timeline. It is safe to repeat, and returns
// [ErrNotFound] if the author never had such a post.
func (f *Feed) Delete(ctx context.Context, author, id int64) error {
	if err := cmp.Or(f.checkWritable(), checkIDs(author, id)); err != nil {
		return err
	}
	defer f.Deleted(id) // even a write that failed may have committed
	return wrap("deleting a post", f.posts.Delete(ctx, author, id))
}

// Deleted tells the feed of a delete that the caller has committed to the post
// store, which it would otherwise notice within Options.Recheck. The id stays
// in the cached lists, and readers skip it.
func (f *Feed) Deleted(id int64) { f.postsByID.Invalidate(id) }

// Follow puts an author's posts, old and new, in a user's home timeline. It is
// safe to repeat. Users always see their own posts, so following oneself does
// nothing.
func (f *Feed) Follow(ctx context.Context, user, author int64) error {
	return f.changeFollow(ctx, user, author, Follows.Follow)
}

// Unfollow takes an author's posts out of a user's home timeline. It is safe
// to repeat.
func (f *Feed) Unfollow(ctx context.Context, user, author int64) error {
	return f.changeFollow(ctx, user, author, Follows.Unfollow)
}

func (f *Feed) changeFollow(
	ctx context.Context, user, author int64, write func(Follows, context.Context, int64, int64) error,
) error {
	if err := cmp.Or(f.checkWritable(), checkIDs(user, author)); err != nil || user == author {
		return err
	}
	defer f.FollowsChanged(ctx, user) // even a write that failed may have committed
	return wrap("changing a follow", write(f.follows, ctx, user, author))
}

// FollowsChanged tells every feed on these stores of a follow or unfollow that
// the caller has committed to the follow store. If it is never called, or the
// cache is down, they notice within Options.Recheck.
func (f *Feed) FollowsChanged(ctx context.Context, user int64) {
	f.views.Invalidate(user)
	if err := f.cache.Drop(ctx, Key{HomeList, user}); err != nil {
		f.cacheFailed(ctx, err)
	}
}

// cacheFailed counts and logs an error of the cache. An outage fails
// every call, so only one in a thousand is logged.
func (f *Feed) cacheFailed(ctx context.Context, err error) {
	if ctx.Err() != nil {
		return
	}
	n := f.counters.cacheErrors.Add(1)
	if n%1000 == 1 {
		f.opts.Logger.WarnContext(ctx, "timeline: cache failed", "error", err, "failures", n)
	}
}
