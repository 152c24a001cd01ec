package redisstore

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/gathuni/gathuni/internal/batch"
)

// A sharedScript runs a script for concurrent callers in one round trip to each node. A
// round trip costs the client and the server more than reading a list does.
type sharedScript struct {
	store   *Store
	op      string
	script  *redis.Script
	batcher batch.Batcher[*sharedRun]
}

// A sharedRun is one caller's part of a batch.
type sharedRun struct {
	calls []scriptCall
	cmds  []*redis.Cmd
}

func newSharedScript(store *Store, op string, script *redis.Script) *sharedScript {
	s := &sharedScript{store: store, op: op, script: script}
	s.batcher = batch.Batcher[*sharedRun]{Send: s.send, MaxSize: 64, MaxInFlight: 2, Timeout: store.timeout}
	return s
}

// run is [Store.evalAll], but returns no commands with an error. One caller's error is no other's.
func (s *sharedScript) run(ctx context.Context, calls ...scriptCall) ([]*redis.Cmd, error) {
	r := &sharedRun{calls: calls}
	err := s.batcher.Do(ctx, "", r)
	if err == nil {
		err = firstError(r.cmds, func(error) bool { return true })
	}
	if err != nil {
		return nil, fmt.Errorf("redisstore: %s: %w", s.op, err)
	}
	return r.cmds, nil
}

func (s *sharedScript) send(ctx context.Context, runs []*sharedRun) error {
	var calls []scriptCall
	for _, r := range runs {
		calls = append(calls, r.calls...)
	}
	cmds, err := runDetached(ctx, s.store, func(ctx context.Context) ([]*redis.Cmd, error) {
		return s.store.pipeline(ctx, s.script, calls)
	})
	if cmds == nil { // otherwise each command has its own error
		return err
	}
	for _, r := range runs {
		r.cmds, cmds = cmds[:len(r.calls)], cmds[len(r.calls):]
	}
	return nil
}
