// Package rank orders a home feed by score, and pages through it without
// repeating or skipping a post while the scores drift.
//
// Give [New] a [timeline.Feed], a [Loader] for the signals and a secret, and
// call [Ranker.Page]. [Options] adds sources of candidates such as trending
// posts and close friends, a source of sponsored posts, and your own [Scorer].
//
// A scroll's first page ranks a window of candidates: the timeline's newest
// posts and whatever the other sources offer. That order is frozen into the
// cursor, so any instance with the same secret and sources can serve the next
// page, and none keeps state. When a window runs out, the timeline's next older
// posts are ranked as a new one, until the timeline ends.
//
// # Reading order
//
// score.go scores one post. rank.go serves a page, scroll.go takes its posts from
// the frozen order, and window.go gathers and ranks the candidates. cursor.go is
// what passes between pages, and source.go isolates a source that fails.
//
// # Guarantees
//
//   - A scroll shows no post twice. It shows every candidate, and every post
//     that the timeline held at its start, that the loader still returns.
//     Newer posts wait for the next scroll.
//   - After an unfollow, that author's posts leave the rest of the scroll. A
//     candidate by someone whom the reader does not follow is marked Suggested.
//   - A page is never longer than its limit, which may vary between pages.
//   - Sponsored posts take positions 4, 12 and 20 of the scroll, whatever the
//     size of its pages. They move organic posts down and replace none. A post
//     that is a candidate by the time of its slot stays organic, and a slot
//     with nothing to show goes to the next organic post. Item.Sponsored thus marks
//     a slot: to mark a paid post wherever it shows, keep that with its content.
//   - A source that fails, panics or outlasts Options.Timeout is left out of
//     that scroll. Only the timeline, the filter and the loader can fail a page,
//     and then the same cursor can be tried again.
//
// # Costs
//
// A first page asks the timeline and all sources at once, and then loads the
// signals in one batch. A later page loads one batch of about its own size. It
// takes another if many of those posts are gone, and a timeline page and a
// batch for each window that it opens. A cursor takes 12 characters for each
// post left in the window, and always fits [pagination.MaxCursorBytes].
//
// # Limits
//
// The order is frozen but the scores are not: a later page explains its posts
// by their present signals, so its scores need not descend. Sponsored posts are
// chosen when the scroll starts. To take a deleted post out of scrolls in progress,
// leave it out of the loader's answer. For mutes and blocks use Request.Filter, under
// which hidden authors take no place in a window. A page is short before the end only
// if the loader or the filter's HidePosts hides nearly all of several windows, and its
// cursor then leads on. See also [MaxWindow], [MaxSuggested], [MaxSources],
// [MaxSlots], [MaxLimit] and [MaxCalls].
package rank
