package app

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/gathuni/gathuni/internal/filelock"
)

// An embedded part lives in one process, so a second instance would have its own
// and give other answers. The code here refuses such company.

// companyWait is how long a new instance waits for one that is just exiting.
const companyWait = 2 * time.Second

var errCompany = errors.New("another instance is using this database, and the two would not share all their state")

// lockDataDir keeps a SQLite database to one process.
func (a *App) lockDataDir(ctx context.Context) error {
	if err := os.MkdirAll(a.DataDir, 0o700); err != nil {
		return err
	}
	// SQLite would create the database readable by all, and it holds the secrets.
	db, err := os.OpenFile(filepath.Join(a.DataDir, a.service.Name+".db"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	db.Close()
	file, err := os.OpenFile(filepath.Join(a.DataDir, a.service.Name+".lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	a.closers = append(a.closers, func() { file.Close() })
	ctx, cancel := context.WithTimeout(ctx, companyWait)
	defer cancel()
	if err := filelock.Lock(ctx, file); err != nil {
		return fmt.Errorf("%w: give this one its own -data, or both -postgres and -redis (%w)", errCompany, err)
	}
	return nil
}

// shape is equal for two instances only if they share all that they must.
func (a *App) shape() (int32, error) {
	shape := a.Namespace
	if a.redis == "" || a.kafka == "" && a.service.NeedsKafka {
		shape += rand.Text()
	}
	if a.kafka != "" {
		shape += " kafka"
	}
	if a.s3 == "" {
		host, errHost := os.Hostname()
		dir, errDir := filepath.Abs(a.blobDir())
		if err := errors.Join(errHost, errDir); err != nil {
			return 0, err
		}
		shape += host + dir
	}
	return int32(xxhash.Sum64String(shape) >> 33), nil
}

// joinInstances holds a Postgres advisory lock named for this instance's shape, for
// as long as it runs. The lock goes with the connection, so after kill -9 the next
// instance starts at once.
func (a *App) joinInstances(ctx context.Context) error {
	if a.postgres == "" {
		return nil
	}
	shape, err := a.shape()
	if err != nil {
		return err
	}
	conn, err := a.announce(ctx, shape)
	for end := time.Now().Add(companyWait); errors.Is(err, errCompany) && time.Now().Before(end); {
		time.Sleep(100 * time.Millisecond)
		conn, err = a.announce(ctx, shape)
	}
	if err != nil {
		return err
	}
	a.closers = append(a.closers, func() { discard(conn) })
	a.Every("hold this instance's place", time.Second, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		if conn != nil && conn.PingContext(ctx) == nil {
			return nil
		}
		discard(conn)
		conn, err = a.announce(ctx, shape)
		return err
	})
	return nil
}

func (a *App) announce(ctx context.Context, shape int32) (*sql.Conn, error) {
	conn, err := a.lockConn(ctx)
	if err != nil {
		return nil, err
	}
	// Each instance locks before it looks, so of two that clash, one sees the other.
	const class = `(hashtext(current_schema()) & 2147483647)`
	var clash bool
	if _, err = conn.ExecContext(ctx, `SELECT pg_advisory_lock_shared(`+class+`, $1)`, shape); err == nil {
		err = conn.QueryRowContext(ctx, `
			SELECT EXISTS (SELECT 1 FROM pg_locks
			WHERE locktype = 'advisory' AND objsubid = 2 AND classid::bigint = `+class+` AND objid::bigint <> $1
			  AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))`, shape).Scan(&clash)
	}
	if clash {
		needs := "the same -kafka or none"
		if a.service.NeedsKafka {
			needs = "-kafka"
		}
		err = fmt.Errorf("%w: each needs -redis, %s, and -s3 or one -data folder", errCompany, needs)
	}
	if err != nil {
		discard(conn)
		return nil, err
	}
	return conn, nil
}

// lockConn returns a connection for a lock that outlasts transactions. Its owner pings
// it each second, so the server ends it only if the process is stopped or cut off.
func (a *App) lockConn(ctx context.Context) (*sql.Conn, error) {
	conn, err := a.SQL.DB().Conn(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.ExecContext(ctx, `SET idle_session_timeout = '10s'`); err != nil {
		discard(conn)
		return nil, err
	}
	return conn, nil
}

// discard closes a connection rather than returning it, lock and all, to the pool.
func discard(conn *sql.Conn) {
	if conn != nil {
		_ = conn.Raw(func(any) error { return driver.ErrBadConn })
	}
}
