package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gathuni/gathuni/adapters/kafkalog"
	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/examples/services/internal/accounts"
	"github.com/gathuni/gathuni/examples/services/internal/blob"
	"github.com/gathuni/gathuni/kgs"
	"github.com/gathuni/gathuni/ratelimit"
)

// openStores opens the real server for each flag that names one, and the embedded
// form of the rest. A server that does not answer stops the start.
func (a *App) openStores(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for _, open := range []func(context.Context) error{a.openSQL, a.openRedis, a.openLog, a.openBlobs, a.joinInstances, a.openShared} {
		if err := open(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (a *App) openRedis(ctx context.Context) error {
	if a.redis == "" {
		return nil
	}
	nodes := strings.Split(a.redis, ",")
	if !strings.Contains(nodes[0], "://") {
		nodes[0] = "redis://" + nodes[0]
	}
	options, err := redis.ParseURL(nodes[0])
	if err != nil {
		return errors.New("-redis must be like redis://USER:PASSWORD@HOST:PORT") // err may quote the password
	}
	redis.SetLogger(quietRedis{})
	// Callers have fallbacks, which a slow failure would only delay.
	options.ContextTimeoutEnabled, options.DialerRetries = true, 1
	client := redis.NewClient(options)
	a.RedisClient = client
	a.closers = append(a.closers, func() { a.RedisClient.Close() })
	if err := client.Ping(ctx).Err(); err != nil {
		return fmt.Errorf("-redis: %w", err)
	}
	// A single server answers this with an error. INFO would tell too, but ACLs often forbid it.
	var refusal redis.Error
	if err = client.ClusterInfo(ctx).Err(); err != nil && !errors.As(err, &refusal) {
		return fmt.Errorf("-redis: %w", err)
	}
	if isCluster := err == nil; isCluster {
		client.Close()
		addrs := []string{options.Addr}
		for _, node := range nodes[1:] {
			addrs = append(addrs, strings.TrimSpace(node[strings.LastIndexAny(node, "/@")+1:]))
		}
		a.RedisClient = redis.NewClusterClient(&redis.ClusterOptions{
			Addrs: addrs, Username: options.Username, Password: options.Password, TLSConfig: options.TLSConfig,
			ContextTimeoutEnabled: true, DialerRetries: 1, ClusterStateReloadInterval: 2 * time.Second,
		})
	}
	a.Redis, err = redisstore.New(a.RedisClient, &redisstore.Options{Prefix: a.Namespace, Timeout: time.Second, Logger: slog.Default()})
	a.checks = append(a.checks, check{name: "redis", ping: a.Redis.Ping})
	return err
}

// quietRedis drops go-redis's line for each failed dial. Callers log the error.
type quietRedis struct{}

func (quietRedis) Printf(context.Context, string, ...any) {}

func (a *App) openLog(ctx context.Context) (err error) {
	if a.kafka == "" {
		a.Log, err = events.NewMemoryLog(&events.MemoryLogOptions{Concurrency: a.maxHandlers(), Logger: slog.Default()})
		return err
	}
	options, err := kafkaOptions(a.kafka)
	if err != nil {
		return fmt.Errorf("-kafka: %w", err)
	}
	client, err := kgo.NewClient(append(options, kgo.MetadataMinAge(250*time.Millisecond))...)
	if err == nil {
		a.closers = append(a.closers, client.Close)
		err = client.Ping(ctx)
	}
	if err != nil {
		return fmt.Errorf("-kafka: %w", err)
	}
	a.checks = append(a.checks, check{name: "kafka", ping: client.Ping})
	a.Log, err = kafkalog.New(client, &kafkalog.Options{Prefix: a.Namespace + ".", Concurrency: a.maxHandlers(), Logger: slog.Default()})
	return err
}

func (a *App) openBlobs(ctx context.Context) (err error) {
	if a.s3 == "" {
		a.Blobs, err = blob.OpenFolder(a.blobDir())
		return err
	}
	if a.Blobs, err = blob.OpenS3(ctx, a.s3); err != nil {
		return fmt.Errorf("-s3: %w", err)
	}
	return nil
}

func (a *App) blobDir() string { return filepath.Join(a.DataDir, a.service.Name+"-blobs") }

// openShared builds what every service needs on top of the stores.
func (a *App) openShared(ctx context.Context) (err error) {
	if err := a.openOutbox(ctx); err != nil {
		return err
	}
	nodes, err := a.SQL.Nodes(ctx)
	if err != nil {
		return err
	}
	if a.IDs, err = kgs.NewSnowflake(nodes, &kgs.SnowflakeOptions{Logger: slog.Default()}); err != nil {
		return err
	}
	a.Go(a.IDs.Run)
	if a.Accounts, err = accounts.Open(ctx, a.SQL, a.IDs); err != nil {
		return err
	}
	a.ByAddress, err = ratelimit.NewAddressKey(&ratelimit.AddressKeyOptions{TrustedProxies: a.proxies})
	return err
}
