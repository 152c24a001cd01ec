package sqlstore

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Each of these files ends by recording itself in gathuni_migrations, and each
// part's first creates that table if need be. So any tool can run them.
//
//go:embed migrations
var embedded embed.FS

const createVersions = `CREATE TABLE IF NOT EXISTS gathuni_migrations (
	part TEXT NOT NULL, version INTEGER NOT NULL, PRIMARY KEY (part, version))`

// migrationLock is an advisory lock's key: "gathuni" in ASCII.
const migrationLock = "x'67617468756e69'::bigint"

var partName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,62}$`)

// Migrations returns the package's migrations as plain SQL files, named
// <dialect>/<part>/0001_name.sql. A file records its own version, so after your
// own tool has run a part's files in order, a [Store] finds the part up to date.
func Migrations() fs.FS {
	files, _ := fs.Sub(embedded, "migrations") // the name is valid
	return files
}

// Migrate brings one part of your own application's schema up to date, with the
// same locking and checks as the package's parts. Its name cannot clash with theirs.
//
// It reads <dialect>/<part>/0001_name.sql and onwards from files. A step that is
// the same in every dialect can be <part>/0002_name.sql instead. Steps are
// numbered from 1 with no gap, and all that are due run in one transaction.
func (s *Store) Migrate(ctx context.Context, files fs.FS, part string) error {
	if files == nil || !partName.MatchString(part) {
		return fmt.Errorf("%w: migrations need files, and a part named with a-z, 0-9 and _; got %.40q", ErrInvalid, part)
	}
	return s.migrateFrom(ctx, files, part, "app/"+part)
}

// migrate brings one of the package's parts up to date.
func (s *Store) migrate(ctx context.Context, part string) error {
	return s.migrateFrom(ctx, Migrations(), part, part)
}

// migrateFrom runs the due steps in a folder of files, and records them under the name part.
func (s *Store) migrateFrom(ctx context.Context, files fs.FS, folder, part string) error {
	steps, err := s.steps(files, folder)
	if err != nil {
		return err
	}
	if err := s.pinSchema(ctx); err != nil {
		return err
	}
	// Look before locking: most starts find nothing to do, and need no right to write.
	have, err := s.version(ctx, s.db, part, len(steps))
	if err != nil || have == len(steps) {
		return err
	}
	if s.checkOnly {
		return fmt.Errorf("%w: %s is at version %d and needs migrating to %d", ErrSchema, part, have, len(steps))
	}
	if s.dialect == SQLite {
		if err := s.useWAL(ctx); err != nil {
			return wrap("migrate "+part, err)
		}
	}
	// A script may hold anything, so it shares its transaction with nobody.
	return s.Tx(ctx, func(own *sql.Tx) error {
		tx := session{s: s, tx: sqlConn{own}, own: true}
		if err := s.beginMigration(ctx, tx); err != nil {
			return wrap("migrate "+part, err)
		}
		// Another instance may have migrated during the wait for the lock.
		have, err := s.version(ctx, tx, part, len(steps))
		if err != nil {
			return err
		}
		for i, name := range steps[have:] {
			s.log.InfoContext(ctx, "sqlstore: migrating", "file", name)
			if err := runStep(ctx, tx, files, name, part, have+i+1); err != nil {
				return wrap("migrate "+name, err)
			}
		}
		return nil
	})
}

// beginMigration excludes other migrations, and makes new tables go to the store's schema.
func (s *Store) beginMigration(ctx context.Context, tx session) error {
	if s.dialect == Postgres {
		// Another instance's migration may be long, so this one wait has no timeout.
		lock := fmt.Sprintf(`SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock(%s); SET LOCAL lock_timeout = %d`,
			migrationLock, s.lockTimeout.Milliseconds())
		if _, err := tx.exec(ctx, lock); err != nil {
			return err
		}
		_, err := tx.exec(ctx, `SELECT set_config('search_path',
			concat_ws(', ', $1::text, NULLIF(current_setting('search_path'), '')), true)`, *s.schema.Load())
		if err != nil {
			return err
		}
	}
	_, err := tx.exec(ctx, createVersions)
	return err
}

func runStep(ctx context.Context, tx session, files fs.FS, name, part string, version int) error {
	script, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	// A script is written for its dialect, so it runs without being rewritten.
	if _, err := tx.tx.ExecContext(ctx, string(script)); err != nil {
		return err
	}
	_, err = tx.exec(ctx, `INSERT INTO gathuni_migrations (part, version) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
		part, version)
	return err
}

// steps lists a part's files in order.
func (s *Store) steps(files fs.FS, folder string) ([]string, error) {
	var names []string
	for _, dir := range []string{path.Join(string(s.dialect), folder), folder} {
		found, err := fs.Glob(files, dir+"/*.sql")
		if err != nil {
			return nil, wrap("list migrations", err)
		}
		names = append(names, found...)
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%w: no .sql files in %s/%s or %s", ErrInvalid, s.dialect, folder, folder)
	}
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(path.Base(a), path.Base(b)) })
	for i, name := range names {
		prefix := fmt.Sprintf("%04d_", i+1)
		if !strings.HasPrefix(path.Base(name), prefix) {
			return nil, fmt.Errorf("%w: the name of migration %s should start with %s", ErrInvalid, name, prefix)
		}
	}
	return names, nil
}

// version returns a part's version, 0 if it has none, and refuses one above newest.
func (s *Store) version(ctx context.Context, q session, part string, newest int) (int, error) {
	exists, err := s.hasVersions(ctx, q)
	if err != nil || !exists {
		return 0, wrap("read the version of "+part, err)
	}
	var version int
	err = q.queryRow(ctx, `SELECT COALESCE(max(version), 0) FROM gathuni_migrations WHERE part = $1 AND version > 0`,
		part).Scan(&version)
	if err != nil {
		return 0, wrap("read the version of "+part, err)
	}
	if version > newest {
		return 0, fmt.Errorf("%w: %s is at version %d, and this code knows only up to %d", ErrSchema, part, version, newest)
	}
	return version, nil
}

// hasVersions reports whether the table gathuni_migrations exists.
func (s *Store) hasVersions(ctx context.Context, q session) (exists bool, err error) {
	if s.dialect == SQLite {
		err = q.queryRow(ctx, `SELECT count(*) > 0 FROM sqlite_schema WHERE name = 'gathuni_migrations'`).Scan(&exists)
		return exists, err
	}
	err = q.queryRow(ctx, `SELECT to_regclass($1::text || '.gathuni_migrations') IS NOT NULL`,
		*s.schema.Load()).Scan(&exists)
	return exists, err
}
