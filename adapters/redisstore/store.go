package redisstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// ErrInvalid reports a bad setting or argument.
var ErrInvalid = errors.New("redisstore: invalid argument")

// MaxPrefixBytes is the greatest length of [Options.Prefix], in bytes.
const MaxPrefixBytes = 128

// Options configure a [Store]. Zero fields mean the defaults.
type Options struct {
	// Prefix starts every key, and must not hold a brace. The default is "gathuni".
	Prefix string
	// Timeout bounds one call, with the client's retries. The default is 5 seconds.
	Timeout time.Duration
	// Logger receives the errors that no call returns. nil logs nothing.
	Logger *slog.Logger
}

// A Store is a namespace in one Redis or Redis Cluster. It is safe for concurrent use.
type Store struct {
	client  redis.UniversalClient
	prefix  string
	timeout time.Duration
	logger  *slog.Logger  // never nil
	calls   chan struct{} // a semaphore for the calls in flight
}

// New returns a Store that borrows client and never closes it. It does no I/O.
//
// The client is a [*redis.Client], which includes one from [redis.NewFailoverClient],
// or a [*redis.ClusterClient]. Others are refused. A [redis.Ring], for one, moves keys
// to another shard and back as it sees fit, so that two processes can each hold the
// same lease, and counts are stranded.
func New(client redis.UniversalClient, opts *Options) (*Store, error) {
	o := *cmp.Or(opts, &Options{})
	switch {
	case !isSupported(client):
		return nil, fmt.Errorf("%w: the client must be a non-nil *redis.Client or *redis.ClusterClient, not %T",
			ErrInvalid, client)
	case len(o.Prefix) > MaxPrefixBytes || strings.ContainsAny(o.Prefix, "{}"):
		return nil, fmt.Errorf("%w: Prefix must have at most %d bytes and no brace", ErrInvalid, MaxPrefixBytes)
	case o.Timeout < 0:
		return nil, fmt.Errorf("%w: negative Timeout", ErrInvalid)
	}
	return &Store{
		client:  client,
		prefix:  cmp.Or(o.Prefix, "gathuni"),
		timeout: cmp.Or(o.Timeout, 5*time.Second),
		logger:  cmp.Or(o.Logger, slog.New(slog.DiscardHandler)),
		calls:   make(chan struct{}, MaxCalls),
	}, nil
}

func isSupported(client redis.UniversalClient) bool {
	switch client := client.(type) {
	case *redis.Client:
		return client != nil
	case *redis.ClusterClient:
		return client != nil
	}
	return false
}

// oneNode reports whether a script may touch keys with different hash tags.
func (s *Store) oneNode() bool {
	_, ok := s.client.(*redis.Client)
	return ok
}

// Ping returns an error unless every primary takes writes. Use it to check readiness,
// since a server that has reached maxmemory still answers PING.
func (s *Store) Ping(ctx context.Context) error {
	// A script that declares its flags, and not no-writes, is refused wherever a write would be.
	const mayWrite = "#!lua\nreturn 1"
	ping := func(ctx context.Context, node *redis.Client) error { return node.Eval(ctx, mayWrite, nil).Err() }
	_, err := call(ctx, s, "ping", func(ctx context.Context) (struct{}, error) {
		if cluster, ok := s.client.(*redis.ClusterClient); ok {
			return struct{}{}, cluster.ForEachMaster(ctx, ping)
		}
		return struct{}{}, ping(ctx, s.client.(*redis.Client))
	})
	return err
}

// layout is the version of the keys and of what they hold.
const layout = "v1"

var keyEscaper = strings.NewReplacer("%", "%25", ":", "%3A", "{", "%7B", "}", "%7D")

// key returns PREFIX:v1:{part:tag}:rest:rest…, where part is a constant word and
// the others are any text. Keys with the same part and tag share a cluster slot,
// and different arguments never give the same key.
func (s *Store) key(part, tag string, rest ...string) string {
	key := make([]byte, 0, 128) // on the stack
	key = append(key, s.prefix...)
	key = append(key, ":"+layout+":{"...)
	key = append(key, part...)
	key = append(key, ':')
	key = append(key, keyEscaper.Replace(tag)...)
	key = append(key, '}')
	for _, text := range rest {
		key = append(key, ':')
		key = append(key, keyEscaper.Replace(text)...)
	}
	return string(key)
}
