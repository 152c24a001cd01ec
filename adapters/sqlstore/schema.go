package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/gathuni/gathuni/internal/sqlrows"
)

// Postgres looks for a table along the connection's search_path, and creates one
// in the first schema on it. If the path changes, a start could miss the real
// tables and create empty ones, which would issue every key again. So a store
// finds its schema once, and from then on names it in every statement.

// maxSchemaBytes is the longest name that Postgres keeps whole.
const maxSchemaBytes = 63

// pinSchema settles the store's Postgres schema, unless that has been done.
func (s *Store) pinSchema(ctx context.Context) error {
	if s.dialect != Postgres || s.schema.Load() != nil {
		return nil
	}
	name, err := s.findSchema(ctx)
	if err != nil {
		return err
	}
	s.schema.CompareAndSwap(nil, new(quoteName(name)))
	return nil
}

func quoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func (s *Store) findSchema(ctx context.Context) (string, error) {
	// A path from the connection string is the program's own choice. Any other is a
	// default of the role, database or server, which can change without its knowing.
	var first sql.NullString
	var chosen bool
	err := s.db.queryRow(ctx, `SELECT current_schema(), source IN ('client', 'session')
		FROM pg_settings WHERE name = 'search_path'`).Scan(&first, &chosen)
	if err != nil {
		return "", wrap("read the search path", err)
	}
	onPath, offPath, err := s.schemasWithTables(ctx)
	if err != nil {
		return "", wrap("look for the tables", err)
	}

	var problem string
	switch {
	case len(onPath) > 0 && chosen && onPath[0] != first.String:
		problem = fmt.Sprintf("the search_path starts at %q, but the tables are in %q", first.String, onPath[0])
	case len(onPath) > 1 && !chosen:
		problem = fmt.Sprintf("the tables in %q hide those in %q", onPath[0], onPath[1:])
	case len(onPath) > 0:
		return onPath[0], nil
	case len(offPath) > 0 && !chosen:
		problem = fmt.Sprintf("the tables are in %q, which is not on the search_path", offPath[0])
	case !first.Valid:
		problem = "no schema on the search_path exists"
	default:
		return first.String, nil
	}
	return "", fmt.Errorf("%w: %s; name the schema to use in Options.Schema, or alone in the connection's search_path",
		ErrSchema, problem)
}

// schemasWithTables lists the schemas in which this role can read a store's tables.
// Those on the search path come in its order.
func (s *Store) schemasWithTables(ctx context.Context) (onPath, offPath []string, err error) {
	type schema struct {
		name   string
		onPath bool
	}
	schemas, err := queryAll(ctx, s.db, func(rows sqlrows.Row) (found schema, err error) {
		err = rows.Scan(&found.name, &found.onPath)
		return found, err
	}, `SELECT nspname, nspname = ANY(current_schemas(false))
		FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
		WHERE relname = 'gathuni_migrations' AND relkind = 'r'
			AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')
		ORDER BY array_position(current_schemas(false), nspname), nspname`)
	for _, found := range schemas {
		if found.onPath {
			onPath = append(onPath, found.name)
		} else {
			offPath = append(offPath, found.name)
		}
	}
	return onPath, offPath, err
}
