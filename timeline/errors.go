package timeline

import (
	"errors"
	"fmt"
)

var (
	// ErrInvalid reports a bad argument or setting.
	ErrInvalid = errors.New("timeline: invalid argument")
	// ErrNotFound reports that an author has no such post.
	ErrNotFound = errors.New("timeline: no such post")
	// ErrConflict reports a post id that belongs to another author.
	ErrConflict = errors.New("timeline: post id is taken")
	// ErrFull reports that a user already follows [MaxFollowing] authors.
	ErrFull = errors.New("timeline: following too many authors")
	// ErrPending reports that a post is safely stored but has not reached every
	// timeline. Its event, [Feed.Run] or [Feed.Drain] finishes the delivery.
	ErrPending = errors.New("timeline: post is stored but not yet delivered")
)

func checkIDs(ids ...int64) error {
	for _, id := range ids {
		if id <= 0 {
			return fmt.Errorf("%w: user and post ids are positive, and %d is not", ErrInvalid, id)
		}
	}
	return nil
}

// wrap names the store call that returned err, if err is not nil.
func wrap(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("timeline: %s: %w", doing, err)
}
