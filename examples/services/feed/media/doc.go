// Package media holds the feed's photos: it signs uploads, attaches them to posts,
// publishes each in three sizes, and removes what nobody needs.
//
// Call [Open] in the service's Setup. A photo's row then moves like this, each step
// by one conditional UPDATE, so that of two steps that race only one happens:
//
//	waiting -> processing -> ready or rejected
//	any of them -> deleted
//
// # Guarantees
//
//   - An upload is never served. Published files are encoded afresh from its pixels,
//     turned upright, and keep no metadata but an RGB colour profile.
//   - A published key holds a hash of its bytes, and no upload URL can write to it.
//     So neither a second upload, a repeated event nor a crash changes what it serves.
//   - A file that cannot be published is "rejected" with a reason. Only a store's
//     failure is retried.
//   - Cleanup marks an upload deleted before it removes the file, so a post either
//     gets the file or is refused.
//
// # Costs
//
// A process decodes at most [MaxPixels] pixels at once, over all its photos.
//
// # Limits
//
// See [MaxUploadBytes], [MaxPixels], [MaxSide] and [MaxPerPost]. An animated GIF or
// PNG keeps its first frame, and an animated WebP is rejected.
//
// On S3, published files are under "media/": let a CDN read that folder and no other.
// The bucket's CORS rules must allow PUT from the page's origin. A CDN may serve a
// deleted photo for an hour after cleanup has removed it.
package media
