package timeline

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/gathuni/gathuni/internal/background"
)

// A feed over a Source has no table in which to record what it has delivered. But such a
// record only says what the cache has been given, so it can live in the cache, as four
// lists of the kind StateList. Their keys are hashes of the cache's server ids. Feeds
// that do not share servers thus keep separate state, and each delivers every post.
//
// If the checkpoint or the pulled authors are lost, a feed starts them again from the
// present. Timelines that were built before then may lack posts that nobody will
// deliver, so they are suspect (see servers.go), and readers rebuild them.

// A stateRole names one of the four lists.
type stateRole int64

const (
	// checkpointRole holds one post id. Every post up to it has been delivered.
	checkpointRole stateRole = iota
	// deliveredRole holds recently delivered posts, so that other processes skip them.
	deliveredRole
	// pulledRole holds the ids of the authors whose posts are pulled.
	pulledRole
	// heartbeatRole holds the Unix millisecond of the latest scan for new posts.
	heartbeatRole
)

const (
	// minStateIdle keeps the state through a short Options.Idle.
	minStateIdle = time.Hour
	// stateBuildTimeout is how long others wait for a process that is creating a list,
	// and stateBuildPoll how often they look.
	stateBuildTimeout = 2 * time.Second
	stateBuildPoll    = 20 * time.Millisecond
)

// A sourceState is the state as one server check found it. It does not change.
type sourceState struct {
	servers    int64 // a hash of the server ids
	checkpoint int64
	pulled     []int64 // in ascending order
	// pulledFloor is the largest author for whom the list has had no room, or 0.
	pulledFloor int64
	// pulledVersion changes with the two fields above, and is never 0.
	pulledVersion int64
}

func hashServers(servers []string) int64 {
	return int64(xxhash.Sum64String(strings.Join(servers, "\n")))
}

func (s *sourceState) key(role stateRole) Key {
	return Key{Kind: StateList, User: hashIDs(s.servers, int64(role))}
}

// isPulled errs on the side of true, which costs a reader one more list and loses nothing.
func (s *sourceState) isPulled(author int64) bool {
	return author <= s.pulledFloor || inSorted(s.pulled, author)
}

// inspect is the server check of a feed over a Source. It reads the state.
func (t *tail) inspect(ctx context.Context, servers []string) (serverCheck, error) {
	state := &sourceState{servers: hashServers(servers)}
	var lists [heartbeatRole + 1]Window
	for role := range lists {
		var err error
		lists[role], err = t.openState(ctx, state, stateRole(role))
		if err != nil {
			return serverCheck{}, err
		}
	}
	state.checkpoint = newestID(lists[checkpointRole])
	state.pulled = slices.Sorted(slices.Values(lists[pulledRole].IDs))
	state.pulledFloor = lists[pulledRole].Floor
	if len(state.pulled) == MaxCap { // the list may go on below what was read
		state.pulledFloor = state.pulled[0] - 1
	}
	state.pulledVersion = hashIDs(append([]int64{state.pulledFloor}, state.pulled...)...) | 1

	began := lists[checkpointRole].Started
	if lists[pulledRole].Started.After(began) {
		began = lists[pulledRole].Started
	}
	// A post below the first checkpoint may have been uncommitted when the state began.
	trustFrom := began.Add(lateCommit + suspectMargin)
	lastScan := time.UnixMilli(newestID(lists[heartbeatRole]))
	if time.Since(lastScan) > suspectMargin { // nobody is delivering, so every list is suspect
		trustFrom = time.Now().Add(t.feed.opts.Recheck + lateCommit)
	}
	return serverCheck{state: state, suspectUntil: slices.Repeat([]time.Time{trustFrom}, len(servers))}, nil
}

func newestID(w Window) int64 {
	if len(w.IDs) == 0 {
		return 0
	}
	return w.IDs[0]
}

// openState reads one of the lists, which it creates if need be.
func (t *tail) openState(ctx context.Context, state *sourceState, role stateRole) (Window, error) {
	n := 1
	if role == pulledRole {
		n = MaxCap
	}
	for {
		w, err := t.readState(ctx, state.key(role), n)
		if err != nil || w.Ready {
			return w, err
		}
		if err := t.createState(ctx, state.key(role), role); err != nil {
			return Window{}, err
		}
	}
}

func (t *tail) readState(ctx context.Context, key Key, n int) (Window, error) {
	windows, err := t.feed.cache.Read(ctx, []Key{key}, Span{N: n, Idle: max(t.feed.opts.Idle, minStateIdle)})
	if err != nil {
		return Window{}, err
	}
	return windows[0], nil
}

// createState creates a list, or waits a moment if another process is doing so.
func (t *tail) createState(ctx context.Context, key Key, role stateRole) error {
	b := Build{Token: rand.Uint64(), Cap: 1, Timeout: stateBuildTimeout, Idle: minStateIdle}
	b.KeepSince = time.Unix(0, 0) // any list that another process has made since this one missed
	var ids []int64
	switch role {
	case checkpointRole:
		newest, err := t.source.Latest(ctx, math.MaxInt64, 1)
		if err != nil {
			return err
		}
		ids = idsOf(newest)
	case deliveredRole, pulledRole:
		b.Cap = MaxCap
	case heartbeatRole: // it starts empty
	}
	b.Started = time.Now()
	begun, err := t.feed.cache.Begin(ctx, key, b)
	if err != nil {
		return err
	}
	if !begun {
		return background.Sleep(ctx, stateBuildPoll)
	}
	return t.feed.cache.Finish(ctx, key, b, ids, 0)
}
