package redisstore

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/gathuni/gathuni/internal/background"
)

// While a slot moves between nodes, a cluster answers TRYAGAIN to a command on several
// keys unless one node has them all, and redirects other commands with ASK. go-redis
// gives up after three retries, far sooner than a slot moves. A command that got such
// an answer did not run, so it is always safe to send again.

var reshardingBackoff = background.Backoff{First: 5 * time.Millisecond, Max: 100 * time.Millisecond}

// retryResharding repeats send, until ctx ends, while it fails because a slot is moving.
func retryResharding(ctx context.Context, send func() error) error {
	return reshardingBackoff.Retry(ctx, isResharding, send)
}

func isResharding(err error) bool {
	_, asked := redis.IsAskError(err)
	_, moved := redis.IsMovedError(err)
	return asked || moved || redis.IsTryAgainError(err)
}
