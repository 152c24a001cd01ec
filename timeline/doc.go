// Package timeline builds home feeds: each user's view of the posts by the
// authors they follow, newest first.
//
// A [List] is one capped, sorted list of post ids. A [Feed] keeps such lists in
// a [Cache], in front of durable [Posts] and [Follows]. An ordinary author's
// post is pushed to each follower's list. A post by an author with too many
// followers for that is pulled from the author's list when a page is read.
//
// Start with [NewMemoryFeed], [Feed.Follow], [Feed.Post] and [Feed.Home], and
// turn ids into your own posts with [Hydrate]. There are three ways to post:
//
//   - [Feed.Post] does the whole fan-out before it returns. With durable stores,
//     call [Feed.Drain] at startup, or run [Feed.Run], to finish what a crash cut short.
//   - [Feed.Submit] returns at once and leaves the fan-out to [Feed.Run].
//   - A service calls [Feed.Prepare], commits the post and its [NewPostCreated]
//     event in its own transaction, and calls [Feed.Posted]. Workers in any
//     process run [Feed.Handler].
//
// If your application has its own tables of posts and follows, start with
// [NewFromSource] instead. It only reads them, through the five methods of a [Source].
//
// A query's [Filter] hides muted and blocked authors, and [Feed.Unread] counts new posts.
//
// To move the lists to Redis, pass [New] the Timelines of package redisstore as
// its cache. Package sqlstore has the Posts and Follows that outlive a restart.
//
// # Reading order
//
//   - list.go: one capped, sorted list.
//   - store.go and cache.go: what a feed needs of its stores.
//   - feed.go and fanout.go: how a post reaches its followers. drain.go and
//     events.go are the two kinds of worker.
//   - page.go, read.go and view.go: how a page is read. filter.go hides posts
//     from it.
//   - rebuild.go: how a missing list is filled without losing a post.
//   - recheck.go: how a process learns of follows and deletes made elsewhere.
//   - servers.go: how feeds notice that they do not share a cache server.
//   - source.go: a feed over an application's tables. source_tail.go and source_scan.go
//     find its new posts, and source_state.go keeps its progress in the cache.
//
// # Guarantees
//
//   - Once fan-out drains, every page equals what a query of the durable stores
//     would give, whatever was evicted, redelivered or cut short by a crash,
//     and whichever way authors crossed the threshold.
//   - Authors see their own post at once. A follow, unfollow or delete takes
//     effect at once on the Feed that made it. Other feeds see it, and an
//     author's first pulled post, within Options.Recheck.
//   - Pages continue past the cap, and are full until the timeline ends. That holds
//     with a [Filter] too, unless its HidePosts hides nearly all of [MaxScan] posts.
//   - While any part of the cache is down or full, pages come from the durable
//     stores, follows and deletes succeed, and posts stay pending.
//   - Concurrent misses share one rebuild, and a process runs at most
//     Options.Rebuilds of the costly queries at once.
//   - Feeds that share posts but not a cache server, as with a memory cache each
//     or a primary that is cut off, see each other's posts within twice
//     Options.Recheck. Their clocks must agree to within a few seconds.
//   - All this holds over a Source too, where each process runs [Feed.Run], and even
//     if a crash loses the call that follows a commit. [NewFromSource] has the one
//     exception, which is a post that becomes live long after it got its id.
//
// # Costs
//
// A full list takes a little over 8 bytes an id. Adding the newest id takes
// constant time; any other moves at most half of the list.
//
// A page costs one call to the cache. The first time that a process serves a user, and
// after that user's follows change, it also reads those follows. It reads the posts that
// it has not seen in one query. It keeps up to 128 MB of follows and 32 MB of posts, so
// send each user to the same process if you can. The number of calls does not depend
// on the size of the page.
//
// Once in each Options.Recheck, a feed that is in use asks what has changed and which
// cache servers the others use, with four queries and one call to the cache. Past 10,000
// pulled authors, each reader costs one more query in that time. Past [MaxChanges]
// changes, the process forgets all that it has kept.
//
// Hiding authors costs at most one more query. Filter.HidePosts costs a page's reads
// for each batch, and the batches double in size up to [MaxLimit].
//
// A pushed post costs a version query and a cache call for each batch. The
// process keeps up to 32 MB of follower pages, and reads one again only after
// its author gains or loses a follower. A pulled post costs one cache call. A
// follow or unfollow costs that user one rebuild. Readers who are idle for
// Options.Idle have no list to write to.
//
// Over a Source, Run reads the last minute or two of post ids each second. Follows and
// posts are kept for only Options.Recheck, and follower pages not at all. An author's
// followers are read once more, to count them, at most once a minute. The check of the
// servers takes five calls to the cache.
//
// # Limits
//
// Ids are positive, and a post's id must be unique and should grow with time,
// as Snowflake ids do. A poll finds a late post only among the Options.Overlap
// posts nearest its cursor; a fresh scroll finds any. Cursors are plain post
// ids, which select nothing that the reader could not scroll to. See also
// [MaxCap], [MaxLimit], [MaxFollowing], [MaxScan], [MaxBatch] and [MaxRebuilds].
//
// A feed over a Source suits up to about 800 posts a second. Past that its pages stay
// right, but each list serves for only Options.Recheck.
package timeline
