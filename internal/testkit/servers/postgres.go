package servers

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"syscall"
)

// LaunchPostgres starts a Postgres primary with a random password in its URL.
func LaunchPostgres(ctx context.Context) (*Server, error) {
	password := rand.Text()
	s, err := newPostgres(password)
	if err != nil {
		return nil, err
	}
	// The folder is private to the server's user, who must be able to read this.
	if err = os.WriteFile(filepath.Join(s.Dir, "password"), []byte(password), 0o644); err == nil {
		_, err = s.run(ctx, "initdb", "-D", "data", "-U", "gathuni", "-A", "password", "--pwfile", "password",
			"-E", "UTF8", "--locale", "C", "--no-sync")
	}
	return s.launch(ctx, err)
}

// LaunchReplica starts a streaming replica of a server from [LaunchPostgres].
func LaunchReplica(ctx context.Context, primary *Server) (*Server, error) {
	password, err := os.ReadFile(filepath.Join(primary.Dir, "password"))
	if err != nil {
		return nil, err
	}
	s, err := newPostgres(string(password))
	if err != nil {
		return nil, err
	}
	_, err = s.run(ctx, "pg_basebackup", "-d", primary.URL, "-D", "data", "-R", "--checkpoint", "fast", "--no-sync")
	return s.launch(ctx, err)
}

func newPostgres(password string) (*Server, error) {
	s, err := newServer("postgres", "initdb", "pg_basebackup", "pg_isready")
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
