// Run starts each server whose address is not in the environment yet, runs a
// command with the addresses set, and stops them. It is the second half of
// scripts/servers, which first obtains the programs.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gathuni/gathuni/internal/testkit/servers"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Args[1:])
	stop()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 {
		os.Exit(exit.ExitCode())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "servers:", err)
		os.Exit(1)
	}
}

// A set is the servers that this process has started.
type set struct {
	mu      sync.Mutex
	running []*servers.Server
	absent  []string
}

// keep records started servers under a variable, or why they did not start.
func (s *set) keep(variable, value string, err error, started ...*servers.Server) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.running = append(s.running, started...)
		err = os.Setenv(variable, value)
	}
	if err != nil {
		s.absent = append(s.absent, fmt.Sprintf("%s: %v", variable, err))
	}
}

func (s *set) launch(ctx context.Context, variable string, launch func(context.Context) (*servers.Server, error)) *servers.Server {
	if os.Getenv(variable) != "" {
		return nil
	}
	server, err := launch(ctx)
	if err != nil {
		s.keep(variable, "", err)
		return nil
	}
	s.keep(variable, server.URL, nil, server)
	return server
}

func (s *set) start(ctx context.Context) {
	var wg sync.WaitGroup
	wg.Go(func() { s.launch(ctx, "GATHUNI_KAFKA", servers.LaunchKafka) })
	wg.Go(func() { s.launch(ctx, "GATHUNI_S3", servers.LaunchS3) })
	wg.Go(func() {
		primary := s.launch(ctx, "GATHUNI_POSTGRES", func(ctx context.Context) (*servers.Server, error) { return servers.LaunchPostgres(ctx) })
		if primary != nil {
			s.launch(ctx, "GATHUNI_POSTGRES_REPLICA", func(ctx context.Context) (*servers.Server, error) {
				return servers.LaunchReplica(ctx, primary)
			})
		}
	})
	s.launch(ctx, "GATHUNI_REDIS", func(ctx context.Context) (*servers.Server, error) { return servers.LaunchRedis(ctx) })
	if os.Getenv("GATHUNI_REDIS_CLUSTER") == "" {
		cluster, err := servers.LaunchRedisCluster(ctx, 0)
		s.keep("GATHUNI_REDIS_CLUSTER", strings.Join(cluster.Addrs(), ","), err, cluster...)
	}
	wg.Wait()
}

func run(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return errors.New("no command to run")
	}
	var s set
	s.start(ctx)
	defer func() {
		for _, server := range s.running {
			server.Close()
		}
	}()
	if len(s.absent) > 0 {
		absent := "\n  " + strings.Join(s.absent, "\n  ")
		if os.Getenv("CI") == "true" {
			return errors.New("CI needs every server:" + absent)
		}
		defer fmt.Fprintln(os.Stderr, "servers: tests that need these were skipped:"+absent)
	}

	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 20 * time.Second
	return cmd.Run()
}
