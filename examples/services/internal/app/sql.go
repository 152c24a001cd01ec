package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // the "sqlite" driver

	"github.com/gathuni/gathuni/adapters/sqlstore"
)

//go:embed schema
var schema embed.FS

// One instance's connections to one database. Writes have a pool of their own, so that
// heavy reads cannot keep them waiting.
const (
	readConnections = 12
	postgresWriters = 8
	sqliteWriters   = 1
)

// A Shard is one database.
type Shard struct {
	*sqlstore.Store
	// Replica may lag behind, and is nil if there is none.
	Replica *sql.DB
}

// nextURL finds the commas between URLs, and not those between one URL's hosts.
var nextURL = regexp.MustCompile(`,\s*(postgres(ql)?://)`)

func splitURLs(list string) []string {
	return strings.Split(nextURL.ReplaceAllString(list, "\n$1"), "\n")
}

func (a *App) openSQL(ctx context.Context) error {
	primaries, replicas := splitURLs(a.postgres), splitURLs(a.replicas)
	switch {
	case len(primaries) > 1 && !a.service.Sharded:
		return errors.New("-postgres takes one URL")
	case a.replicas != "" && (a.postgres == "" || len(replicas) != len(primaries)):
		return errors.New("-postgres-replica needs one URL for each of -postgres")
	}
	files, _ := fs.Sub(schema, "schema")
	for i, url := range primaries {
		var shard Shard
		var err error
		if shard.Store, err = a.openPrimary(ctx, url); err == nil {
			err = shard.Migrate(ctx, files, "settings")
		}
		if err == nil && a.replicas != "" {
			shard.Replica, _, err = a.openPostgres(replicas[i], readConnections, anyServer)
		}
		if err != nil {
			return fmt.Errorf("database %d: %w", i+1, err)
		}
		a.Shards = append(a.Shards, shard)
		a.checks = append(a.checks, check{name: fmt.Sprint("database-", i+1), vital: true, ping: shard.DB().PingContext})
	}
	a.SQL = a.Shards[0].Store
	return a.claimShards(ctx)
}

func (a *App) openSQLite(ctx context.Context) (*sqlstore.Store, error) {
	if err := a.lockDataDir(ctx); err != nil {
		return nil, err
	}
	dsn := sqlstore.SQLiteDSN(filepath.Join(a.DataDir, a.service.Name+".db"))
	db, err := sql.Open("sqlite", dsn)
	if err != nil {
		return nil, err
	}
	a.pool(db, readConnections)
	// Writes that share a commit keep their undo records in memory, not in a temporary file.
	writer, err := sql.Open("sqlite", dsn+"&_pragma=temp_store(MEMORY)")
	if err != nil {
		return nil, err
	}
	return sqlstore.New(db, sqlstore.SQLite, &sqlstore.Options{Writer: a.pool(writer, sqliteWriters), Logger: slog.Default()})
}

func (a *App) openPrimary(ctx context.Context, url string) (*sqlstore.Store, error) {
	if url == "" {
		return a.openSQLite(ctx)
	}
	db, ownSchema, err := a.openPostgres(url, readConnections, primaryOnly)
	if err != nil {
		return nil, err
	}
	options := &sqlstore.Options{Logger: slog.Default()}
	if options.Writer, _, err = a.openPostgres(url, postgresWriters, primaryOnly); err != nil {
		return nil, err
	}
	store, err := sqlstore.New(db, sqlstore.Postgres, options)
	if err != nil || !ownSchema {
		return store, err
	}
	return store, store.Tx(ctx, func(tx *sql.Tx) error {
		// IF NOT EXISTS alone fails when two instances run it at once.
		_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtext('gathuni schemas')); CREATE SCHEMA IF NOT EXISTS `+a.service.Name)
		return err
	})
}

// A serverRole says which servers a pool may connect to.
type serverRole int

const (
	anyServer serverRole = iota
	primaryOnly
)

// openPostgres keeps a service in a schema of its own name, unless the URL has a
// search_path, so that the three can share a database.
func (a *App) openPostgres(url string, connections int, accept serverRole) (db *sql.DB, ownSchema bool, err error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, false, err // pgx hides the password
	}
	if ownSchema = config.RuntimeParams["search_path"] == ""; ownSchema {
		config.RuntimeParams["search_path"] = a.service.Name
	}
	// Above this level even a plain read can fail, and a replica refuses SERIALIZABLE.
	config.RuntimeParams["default_transaction_isolation"] = "read committed"
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 5 * time.Second
	}
	// A standby can answer for the primary: as a URL's next host, or just before its promotion.
	// It would deny links and posts that exist, and refuse writes for as long as it stayed in the pool.
	if accept == primaryOnly && config.ValidateConnect == nil {
		config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsPrimary
	}
	return a.pool(stdlib.OpenDB(*config), connections), ownSchema, nil
}

func (a *App) pool(db *sql.DB, connections int) *sql.DB {
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	a.closers = append(a.closers, func() { db.Close() })
	return db
}

// claimShards marks each database with its place in the list, and refuses a list
// that has changed, since rows would be looked for in the wrong place.
//
// The first database is marked first and "claimed" is written last. They are read
// in the opposite order, so instances can start for the first time together.
func (a *App) claimShards(ctx context.Context) error {
	claimed, err := setting(ctx, a.SQL, "claimed")
	if err != nil {
		return err
	}
	marks := make([]string, len(a.Shards))
	for i := len(marks) - 1; i >= 0; i-- {
		if marks[i], err = setting(ctx, a.Shards[i].Store, "shard"); err != nil {
			return err
		}
	}
	id, err := a.Setting(ctx, "id", strings.ToLower(rand.Text()[:8]))
	if err != nil {
		return err
	}
	a.Namespace = a.prefix + "-" + id

	for _, write := range []bool{false, true} {
		for i, shard := range a.Shards {
			want := fmt.Sprintf("database %d of %d of %s %s", i+1, len(a.Shards), a.service.Name, id)
			if write {
				if marks[i], err = settle(ctx, shard.Store, "shard", want); err != nil {
					return err
				}
			}
			if marks[i] != want && (marks[i] != "" || claimed != "") {
				return fmt.Errorf("the list of databases has changed: it names as %s one that is %s", want, cmp.Or(marks[i], "new"))
			}
		}
	}
	_, err = a.Setting(ctx, "claimed", "yes")
	return err
}

func setting(ctx context.Context, store *sqlstore.Store, name string) (value string, err error) {
	err = store.QueryRowContext(ctx, `SELECT coalesce(max(value), '') FROM settings WHERE name = $1`, name).Scan(&value)
	return value, err
}

func settle(ctx context.Context, store *sqlstore.Store, name, value string) (string, error) {
	_, err := store.ExecContext(ctx, `INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING`, name, value)
	if err != nil {
		return "", err
	}
	return setting(ctx, store, name)
}

// Setting stores value under name unless some instance has stored one before, and
// returns the one that stands.
func (a *App) Setting(ctx context.Context, name, value string) (string, error) {
	return settle(ctx, a.SQL, name, value)
}

// Secret returns 32 random bytes that are the same on every instance and run.
func (a *App) Secret(ctx context.Context, name string) ([]byte, error) {
	secret := make([]byte, 32)
	rand.Read(secret)
	text, err := a.Setting(ctx, "secret "+name, hex.EncodeToString(secret))
	if err != nil {
		return nil, err
	}
	return hex.DecodeString(text)
}
