package redisstore

import (
	"context"
	_ "embed" // for the scripts
	"errors"

	"github.com/redis/go-redis/v9"
)

// serverIDLua goes before each script that must notice a restart or failover.
//
//go:embed server_id.lua
var serverIDLua string

// A scriptCall is one run of a script. On a cluster its keys, of which there is at
// least one, share a slot.
type scriptCall struct {
	keys []string
	args []any
}

// eval runs a script once, as a [call], and waits for a slot that is moving. The
// command is never nil and holds any error.
func (s *Store) eval(ctx context.Context, op string, script *redis.Script, keys []string, args ...any) *redis.Cmd {
	cmd, err := call(ctx, s, op, func(ctx context.Context) (*redis.Cmd, error) {
		cmd := s.runScript(ctx, script, keys, args...)
		return cmd, cmd.Err()
	})
	if err != nil {
		return redis.NewCmdResult(nil, err)
	}
	return cmd
}

// runScript is [Store.eval] for use inside a [call].
func (s *Store) runScript(ctx context.Context, script *redis.Script, keys []string, args ...any) (cmd *redis.Cmd) {
	_ = retryResharding(ctx, func() error { // the command holds the error
		cmd = script.Run(ctx, s.client, keys, args...)
		return cmd.Err()
	})
	return cmd
}

// evalAll is [Store.pipeline] as a [call].
func (s *Store) evalAll(ctx context.Context, op string, script *redis.Script, calls []scriptCall) ([]*redis.Cmd, error) {
	return call(ctx, s, op, func(ctx context.Context) ([]*redis.Cmd, error) {
		return s.pipeline(ctx, script, calls)
	})
}

// pipeline runs a script once for each of calls, in one round trip to each node
// and in no set order. It returns their commands, each with its own result or
// error, and the first error other than [redis.Nil]. Use it inside a [call].
//
// Calls that meet a moving slot are sent again after a backoff. Those that reach a
// node without the script are sent again with its source, which also loads it there.
func (s *Store) pipeline(ctx context.Context, script *redis.Script, calls []scriptCall) ([]*redis.Cmd, error) {
	cmds := make([]*redis.Cmd, len(calls))
	_ = retryResharding(ctx, func() error { // each command holds its own error
		pipe := s.client.Pipeline()
		for i, c := range calls {
			if cmds[i] == nil || isResharding(cmds[i].Err()) {
				cmds[i] = script.EvalSha(ctx, pipe, c.keys, c.args...)
			}
		}
		if _, err := pipe.Exec(ctx); err == nil {
			return nil
		}
		for i, c := range calls {
			if redis.HasErrorPrefix(cmds[i].Err(), "NOSCRIPT") {
				cmds[i] = script.Eval(ctx, pipe, c.keys, c.args...)
			}
		}
		_, _ = pipe.Exec(ctx)
		return firstError(cmds, isResharding)
	})
	return cmds, firstError(cmds, func(err error) bool { return !errors.Is(err, redis.Nil) })
}

func firstError(cmds []*redis.Cmd, matches func(error) bool) error {
	for _, cmd := range cmds {
		if err := cmd.Err(); err != nil && matches(err) {
			return err
		}
	}
	return nil
}
