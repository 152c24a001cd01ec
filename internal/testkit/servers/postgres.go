package servers

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gathuni/gathuni/internal/background"
)

// LaunchPostgres starts a Postgres primary with a random password in its URL, and any
// further settings, such as "fsync=on".
func LaunchPostgres(ctx context.Context, settings ...string) (*Server, error) {
	password := rand.Text()
	s, err := newPostgres(password)
	if err != nil {
		return nil, err
	}
	for _, setting := range settings {
		s.args = append(s.args, "-c", setting)
	}
	// The folder is private to the server's user, who must be able to read this.
	if err = os.WriteFile(filepath.Join(s.Dir, "password"), []byte(password), 0o644); err == nil {
		_, err = s.run(ctx, "initdb", "-D", "data", "-U", "gathuni", "-A", "password", "--pwfile", "password",
			"-E", "UTF8", "--locale", "C", "--no-sync")
	}
	return s.launch(ctx, err)
}

// LaunchReplica starts a streaming replica of a Postgres primary.
func LaunchReplica(ctx context.Context, primary *Server) (*Server, error) {
	u, err := url.Parse(primary.URL)
	if err != nil {
		return nil, err
	}
	password, _ := u.User.Password()
	s, err := newPostgres(password)
	if err != nil {
		return nil, err
	}
	_, err = s.run(ctx, "pg_basebackup", "-d", primary.URL, "-D", "data", "-R", "--checkpoint", "fast", "--no-sync")
	return s.launch(ctx, err)
}

func newPostgres(password string) (*Server, error) {
	s, err := newServer("postgres", "initdb", "pg_basebackup", "pg_isready", "psql")
	if err != nil {
		return nil, err
	}
	s.URL = "postgres://gathuni:" + password + "@" + s.Addr + "/postgres?sslmode=disable"
	// SIGKILL would leave the server's children running. SIGQUIT is its own
	// "immediate" shutdown, which recovers as from a crash. That loses nothing
	// without fsync, since the operating system keeps what was written.
	s.asUser, s.crash = true, syscall.SIGQUIT
	s.args = []string{
		"postgres", "-D", "data", "-h", "127.0.0.1", "-p", port(s.Addr), "-k", "",
		"-c", "fsync=off", "-c", "max_connections=400", "-c", "wal_keep_size=512MB", "-c", "timezone=Asia/Dhaka",
	}
	s.ready = func(ctx context.Context) error {
		_, err := s.run(ctx, "pg_isready", "-d", s.URL)
		return err
	}
	return s, nil
}

// psql runs statements on a Postgres server, each by itself, and returns what they print.
func (s *Server) psql(ctx context.Context, statements ...string) (string, error) {
	args := []string{"psql", "-X", "-A", "-t", "-q", "-v", "ON_ERROR_STOP=1", "-d", s.URL}
	for _, statement := range statements {
		args = append(args, "-c", statement)
	}
	out, err := s.run(ctx, args...)
	return strings.TrimSpace(out), err
}

// await repeats a query until it returns true.
func (s *Server) await(ctx context.Context, query string) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	poll := background.Backoff{First: 10 * time.Millisecond, Max: 200 * time.Millisecond}
	return poll.Retry(ctx, background.AnyError, func() error {
		out, err := s.psql(ctx, query)
		if err == nil && out != "t" {
			err = fmt.Errorf("still not true: %s", query)
		}
		return err
	})
}

// CatchUp waits until a replica has replayed all that its primary has written so far.
// To make it lag from then on, Kill it, and Start it once the primary is dead.
func (s *Server) CatchUp(ctx context.Context, primary *Server) error {
	end, err := primary.psql(ctx, `SELECT pg_current_wal_flush_lsn()`)
	if err != nil {
		return err
	}
	return s.await(ctx, `SELECT pg_last_wal_replay_lsn() >= '`+end+`'`)
}

// RequireStandby makes a primary's commits wait for one of its replicas, of which one
// must be running. While none is, commits hang.
func (s *Server) RequireStandby(ctx context.Context) error {
	if _, err := s.psql(ctx, `ALTER SYSTEM SET synchronous_standby_names = '*'`, `SELECT pg_reload_conf()`); err != nil {
		return err
	}
	return s.await(ctx, `SELECT count(*) > 0 FROM pg_stat_replication WHERE sync_state = 'sync'`)
}

// MovePostgres restarts a Postgres server at another address.
func (s *Server) MovePostgres(ctx context.Context, addr string) error {
	s.Kill()
	s.URL = strings.Replace(s.URL, s.Addr, addr, 1)
	s.Addr = addr
	s.args[slices.Index(s.args, "-p")+1] = port(addr)
	return s.Start(ctx)
}

// FailOver kills a primary and promotes its replica, which may be down. The replica
// takes the primary's address, as it would behind a DNS name, so clients need only
// reconnect. It requires no standby of its own. Do not start the old primary again.
func FailOver(ctx context.Context, primary, replica *Server) error {
	primary.Kill()
	replica.Kill()
	// These settings say where the primary is, and whether it required a standby.
	if err := os.Truncate(filepath.Join(replica.Dir, "data", "postgresql.auto.conf"), 0); err != nil {
		return err
	}
	if err := replica.MovePostgres(ctx, primary.Addr); err != nil {
		return err
	}
	if _, err := replica.psql(ctx, `SELECT pg_promote(wait => false)`); err != nil {
		return err
	}
	return replica.await(ctx, `SELECT NOT pg_is_in_recovery()`)
}
