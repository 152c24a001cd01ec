package servers

import (
	"context"
	"strconv"
	"strings"
)

// CountStatements is the Postgres setting that [Server.Statements] needs.
const CountStatements = "shared_preload_libraries=pg_stat_statements"

// Statements returns how many SQL statements a Postgres server has run, BEGIN and COMMIT included.
func (s *Server) Statements(ctx context.Context) (int64, error) {
	out, err := s.psql(ctx, `SET client_min_messages = warning`, `CREATE EXTENSION IF NOT EXISTS pg_stat_statements`,
		`SELECT sum(calls) FROM pg_stat_statements`)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(strings.TrimSpace(out), 10, 64)
}
