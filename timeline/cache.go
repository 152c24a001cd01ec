package timeline

import (
	"context"
	"fmt"
	"time"
)

// A Kind says what a list in a [Cache] is for. A user can have each of the first two.
type Kind uint8

const (
	// HomeList holds the user's own posts and those pushed to the user.
	HomeList Kind = iota
	// AuthorList holds the user's own posts. It serves the user timeline, and
	// every follower reads it once the user has a pulled post.
	AuthorList
	// StateList holds the delivery state of a feed over a [Source]. Its User is a hash.
	StateList
)

// A Key names a cached list.
type Key struct {
	Kind Kind
	User int64
}

// A Build is one attempt to fill a list from the durable stores.
type Build struct {
	// Token is random, and the same in the attempt's Begin and Finish.
	Token uint64
	// Version and Started are returned by Read, the time to the millisecond.
	Version int64
	Started time.Time
	// KeepSince, unless it is zero, makes the build give way to a ready list of the
	// same Version that started in that millisecond or later.
	KeepSince time.Time
	// Cap, from 1 to [MaxCap], is how many ids the list must have room for. A
	// cache may keep a few more, so as to trim in batches.
	Cap int
	// Timeout is how long an unfinished list lasts, and Idle how long a
	// finished one lasts unread.
	Timeout, Idle time.Duration
}

// Validate checks a build, with the ids of its Finish if there are any yet, for a
// [Cache]. Its error wraps [ErrInvalid].
func (b Build) Validate(ids []int64) error {
	if b.Cap < 1 || b.Cap > MaxCap {
		return fmt.Errorf("%w: a list's cap is 1 to %d, not %d", ErrInvalid, MaxCap, b.Cap)
	}
	if len(ids) > MaxCap {
		return fmt.Errorf("%w: %d ids, and a list holds at most %d", ErrInvalid, len(ids), MaxCap)
	}
	return nil
}

// A Span asks for the N newest ids below Before (0 for no bound), N being at
// least 1. Idle is how long each list that is found must now last unread.
type Span struct {
	Before int64
	N      int
	Idle   time.Duration
}

// Validate checks a span for a [Cache]. Its error wraps [ErrInvalid].
func (s Span) Validate() error {
	if s.N < 1 || s.Before < 0 {
		return fmt.Errorf("%w: a span of %d ids below %d", ErrInvalid, s.N, s.Before)
	}
	return nil
}

// A Window is what a list holds of a [Span].
type Window struct {
	// Ready is false, and the rest is zero, if the list is absent or unfinished.
	Ready bool
	// IDs is newest first, and all above Floor.
	IDs []int64
	// Floor is the id above which the list is complete; see [List.Floor].
	Floor int64
	// Version and Started are those of the list's [Build].
	Version int64
	Started time.Time
	// Partition is the list's index in the result of Cache.Servers.
	Partition int
}

// A Cache holds capped lists of post ids, and may lose any whole list at any
// time. A list is absent, unfinished or ready; an empty list is not absent.
//
// Every method is atomic for each list but not across lists, safe for
// concurrent use and safe to run twice. It keeps no slice that it is given, and
// the caller owns those it returns. A [Span] or [Build] that is not valid is
// refused with [ErrInvalid].
type Cache interface {
	// Servers returns, for each partition of the lists, an id of the server that
	// holds it now. A cache that is all in one place has one partition. Two
	// caches give the same id only if each sees the other's pushes. It fails if
	// any partition cannot take pushes.
	Servers(ctx context.Context) ([]string, error)
	// Read returns one window for each key, in the order of keys, and renews
	// the ready lists. An AuthorList that is not the first key may come from a
	// copy a second or two old. The first never does, which is how authors see
	// their own posts at once.
	Read(ctx context.Context, keys []Key, span Span) ([]Window, error)
	// Push adds id, as [List.Add] does, to those of the lists that are ready
	// or unfinished. It creates and renews none. After an error some lists may
	// have the id.
	Push(ctx context.Context, keys []Key, id int64) error
	// Begin replaces the list with an empty, unfinished one that has b's
	// token, and reports true. If the list has that token already, it only
	// reports true. If another build of b's version or a later one is
	// unfinished, or b.KeepSince covers the list, it only reports false.
	Begin(ctx context.Context, key Key, b Build) (bool, error)
	// Finish raises the list's floor to floor, merges ids (newest first, at
	// most b.Cap) with those pushed since Begin, and makes the list ready. It
	// does nothing unless the list is unfinished and has b's token.
	Finish(ctx context.Context, key Key, b Build, ids []int64, floor int64) error
	// Drop makes a list absent.
	Drop(ctx context.Context, key Key) error
}
