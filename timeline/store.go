package timeline

import "context"

// MaxFollowing limits how many authors one user follows. Followers have no limit.
const MaxFollowing = 50_000

// A Post is all that a feed knows of a post. A larger ID is a newer post.
type Post struct {
	ID     int64 `json:"post_id,string"`
	Author int64 `json:"author_id,string"`
	// Pulled is true if readers fetch the post from its author's list, and
	// false if it is pushed to their timelines. It never changes. The pages of
	// a feed over a Source always have false.
	Pulled bool `json:"pulled"`
}

// MaxChanges limits Changes.IDs.
const MaxChanges = 100_000

// Changes says what has changed in a store since an earlier call. A store records a
// change in the same step as it makes it, so a call that is given the last one's Cursor
// misses none, in whatever order they commit.
type Changes struct {
	// IDs is in any order. It may have repeats, and ids that did not change.
	IDs []int64
	// All is true, and IDs empty, if anything may have changed: the cursor was empty, the
	// store has lost its place, or there are over [MaxChanges] ids.
	All bool
	// Cursor is for the next call, and is never empty.
	Cursor string
}

// Posts is the durable record of post ids.
//
// Every method is atomic, safe for concurrent use and safe to run twice, and
// sees every write that has returned, so none may read from a lagging replica.
// It keeps no slice that it is given, and the caller owns those it returns.
// Ids are given without repeats. Add, Follow and Unfollow refuse one that is not
// positive with [ErrInvalid]; to the other methods it is merely unknown. An n
// below 1 gives no results.
type Posts interface {
	// Add stores p as pending and returns it. If the author has used the id
	// before, even for a post since deleted, Add changes nothing and returns
	// that record. If another author has, the error is [ErrConflict].
	Add(ctx context.Context, p Post) (Post, error)
	// Delete hides a post from Get, Recent and Pending for good. The error is
	// [ErrNotFound] if the author never had such a post.
	Delete(ctx context.Context, author, id int64) error
	// Get returns the live posts among ids, in any order.
	Get(ctx context.Context, ids []int64) ([]Post, error)
	// Recent returns the n newest live posts below the id before (0 for no
	// bound) by any of up to MaxFollowing+1 authors, newest first.
	Recent(ctx context.Context, authors []int64, before int64, n int) ([]Post, error)
	// Pulled returns those of authors who have ever added a pulled post, in
	// any order.
	Pulled(ctx context.Context, authors []int64) ([]int64, error)
	// PulledAuthors returns the first n of all such authors, in ascending order.
	PulledAuthors(ctx context.Context, n int) ([]int64, error)
	// Deletions returns the posts that were deleted since the call that gave cursor.
	Deletions(ctx context.Context, cursor string) (Changes, error)
	// Pending returns the n oldest live posts not yet delivered, oldest first.
	Pending(ctx context.Context, n int) ([]Post, error)
	// Delivered ends a post's time as pending. It ignores an unknown post.
	Delivered(ctx context.Context, p Post) error
	// SwapCacheRecord is a compare-and-swap on one text, at first empty, in which
	// feeds record the cache servers that they use. It stores next if the text is
	// old, and in any case returns the text as it then stands. Each feed calls it
	// every few seconds with next equal to old, which needs no write.
	SwapCacheRecord(ctx context.Context, old, next string) (string, error)
}

// Following is whom one user follows.
type Following struct {
	// Authors is in ascending order.
	Authors []int64
	// Version starts at 0 and rises with every change to Authors. A cached
	// timeline records the version that it was built from, which is how a
	// reader notices a follow that the cache was never told about.
	Version int64
}

// Counts is the size of a user's place in the follow graph.
type Counts struct{ Followers, Following int64 }

// Follows is the durable follow graph, indexed both ways. The rules for every
// method of [Posts] hold here too.
type Follows interface {
	// Follow adds the edge and raises the user's version, unless the edge is
	// there already. One past [MaxFollowing] is refused with [ErrFull].
	Follow(ctx context.Context, user, author int64) error
	// Unfollow removes the edge and raises the user's version, if it is there.
	Unfollow(ctx context.Context, user, author int64) error
	// Following returns a user's authors and version as of one instant.
	Following(ctx context.Context, user int64) (Following, error)
	// FollowChanges returns the users whose version has risen since the call that gave cursor.
	FollowChanges(ctx context.Context, cursor string) (Changes, error)
	// Followers returns an author's first n followers with ids above after,
	// in ascending order.
	Followers(ctx context.Context, author, after int64, n int) ([]int64, error)
	// FollowersVersion starts at 0 and rises in the same step as any change to
	// an author's followers. Its time does not grow with their number.
	FollowersVersion(ctx context.Context, author int64) (int64, error)
	// Counts returns a user's counts, in a time that does not grow with them.
	Counts(ctx context.Context, user int64) (Counts, error)
}
