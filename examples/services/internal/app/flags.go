package app

import (
	"errors"
	"flag"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Config holds the flags that every service has.
type Config struct {
	Addr       string
	DataDir    string
	RateLimits bool
	Demo       bool

	postgres, replicas, redis, kafka, s3, prefix string
	proxies                                      []netip.Prefix
	maxRequests, maxConnections                  int
}

// Alone reports whether the database is SQLite and the caches are in this process.
// Every change then passes through this instance, and is over when its call returns.
func (c Config) Alone() bool { return c.postgres == "" && c.redis == "" }

// parseFlags reads each flag from args or else from the environment, where
// -rate-limits of the feed is FEED_RATE_LIMITS.
func parseFlags(service Service, args []string) (c Config, err error) {
	flags := flag.NewFlagSet(service.Name, flag.ContinueOnError)
	flags.StringVar(&c.Addr, "addr", service.Addr, "`address` to listen on; port 0 picks a free one")
	flags.StringVar(&c.DataDir, "data", "", "`folder` of the SQLite file and uploads (default: gathuni in your data directory)")
	flags.BoolVar(&c.RateLimits, "rate-limits", true, "limit each user's and address's requests")
	flags.BoolVar(&c.Demo, "demo", false, "fill an empty store with generated users and activity")
	flags.StringVar(&c.postgres, "postgres", "", "Postgres `URL`, in place of SQLite")
	flags.StringVar(&c.redis, "redis", "", "`URL` of Redis, or of nodes of a Redis Cluster with commas between")
	flags.StringVar(&c.kafka, "kafka", "", "Kafka `brokers`, with commas between; for TLS and SASL, kafkas://USER:PASSWORD@BROKERS")
	flags.StringVar(&c.s3, "s3", "", "S3 `URL`, as https://KEY:SECRET@HOST/BUCKET, in place of a local folder")
	flags.StringVar(&c.prefix, "prefix", service.Name, "`word` that starts Redis keys and Kafka topics")
	flags.IntVar(&c.maxRequests, "max-requests", 256*max(runtime.GOMAXPROCS(0), 2), "`number` of requests in flight on one route, past which it answers 503")
	flags.IntVar(&c.maxConnections, "max-connections", 25_000, "`number` of open connections, past which new ones are refused")
	flags.Func("trusted-proxies", "`networks` whose X-Forwarded-For, -Proto and -Host are believed, as 10.0.0.0/8,...", func(list string) error {
		c.proxies = nil
		for network := range strings.SplitSeq(list, ",") {
			prefix, err := netip.ParsePrefix(strings.TrimSpace(network))
			if err != nil {
				return err
			}
			c.proxies = append(c.proxies, prefix)
		}
		return nil
	})
	if service.Sharded {
		flags.Lookup("postgres").Usage += "; several, with commas between, are shards"
		flags.StringVar(&c.replicas, "postgres-replica", "", "`URL` of a read replica for each -postgres, with commas between")
	}
	if service.Flags != nil {
		service.Flags(flags)
	}
	flags.VisitAll(func(f *flag.Flag) {
		variable := strings.ToUpper(service.Name + "_" + strings.ReplaceAll(f.Name, "-", "_"))
		f.Usage += " [$" + variable + "]"
		if value := os.Getenv(variable); value != "" {
			if bad := flags.Set(f.Name, value); bad != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", variable, bad))
			}
		}
	})
	if err = errors.Join(err, flags.Parse(args)); err != nil {
		return c, err
	}
	if flags.NArg() > 0 {
		return c, fmt.Errorf("unexpected argument %q; see -help", flags.Arg(0))
	}
	if min(c.maxRequests, c.maxConnections) < 1 || max(c.maxRequests, c.maxConnections) > 1_000_000 {
		return c, errors.New("-max-requests and -max-connections must be from 1 to 1,000,000")
	}
	if c.DataDir == "" {
		c.DataDir, err = defaultDataDir()
	}
	return c, err
}

// defaultDataDir follows the XDG rule, and on macOS and Windows the system's own.
func defaultDataDir() (string, error) {
	base, err := os.Getenv("XDG_DATA_HOME"), error(nil)
	switch {
	case base != "":
	case runtime.GOOS == "darwin" || runtime.GOOS == "windows":
		base, err = os.UserConfigDir()
	default:
		base, err = os.UserHomeDir()
		base = filepath.Join(base, ".local", "share")
	}
	if err != nil {
		return "", fmt.Errorf("%w; name a folder with -data", err)
	}
	return filepath.Join(base, "gathuni"), nil
}
