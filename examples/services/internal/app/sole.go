package app

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"time"
)

var errTaken = errors.New("another instance on this database is running it already")

// GoSole is [App.Go] for a worker that only one instance may run. It returns an error
// if another runs it now. If another takes it over while this one's connection to
// Postgres is broken, the worker here stops and the service carries on.
func (a *App) GoSole(ctx context.Context, name string, run func(context.Context) error) error {
	if a.postgres == "" { // the data folder has one instance
		a.Go(run)
		return nil
	}
	conn, err := a.claim(ctx, name)
	for end := time.Now().Add(companyWait); errors.Is(err, errTaken) && time.Now().Before(end); {
		time.Sleep(100 * time.Millisecond)
		conn, err = a.claim(ctx, name)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	held, lose := context.WithCancel(context.WithoutCancel(ctx))
	a.closers = append(a.closers, lose, func() { discard(conn) })
	a.Every("hold "+name, time.Second, func(ctx context.Context) (err error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		select {
		case <-held.Done():
			return nil
		default:
		}
		if conn != nil && conn.PingContext(ctx) == nil {
			return nil
		}
		discard(conn)
		if conn, err = a.claim(ctx, name); errors.Is(err, errTaken) {
			slog.WarnContext(ctx, "stopping "+name, "error", err)
			lose()
			return nil
		}
		return err
	})
	a.Go(func(ctx context.Context) error {
		mine, stop := context.WithCancel(ctx)
		defer stop()
		defer context.AfterFunc(held, stop)()
		if err := run(mine); err != nil {
			return err
		}
		<-ctx.Done()
		return nil
	})
	return nil
}

// claim takes an advisory lock that lasts as long as the connection it returns.
func (a *App) claim(ctx context.Context, name string) (*sql.Conn, error) {
	conn, err := a.lockConn(ctx)
	if err != nil {
		return nil, err
	}
	var got bool
	err = conn.QueryRowContext(ctx, `SELECT pg_try_advisory_lock(hashtextextended(current_schema() || ' ' || $1::text, 0))`, name).Scan(&got)
	if err == nil && !got {
		err = errTaken
	}
	if err != nil {
		discard(conn)
		return nil, err
	}
	return conn, nil
}
