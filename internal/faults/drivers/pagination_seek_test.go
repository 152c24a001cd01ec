package drivers

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"modernc.org/sqlite"

	"github.com/gathuni/gathuni/internal/sqlrows"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/pagination"
)

const (
	taskRows = 60_000
	pageRows = 10
)

// The tasks are what is hardest to seek in. A few values fill each of a and b, NULL among
// them, so 5,000 rows tie. And a follows the id, so that a walk of the primary key would
// pass many rows before it met the ones it wants.
const fillTasks = `
	WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < %[1]d)
	INSERT INTO tasks
	SELECT i, CASE WHEN i %% 7 = 0 THEN 2 ELSE 1 END, nullif(i * 4 / %[1]d, 1), nullif(i %% 3, 1), i * 4 / %[1]d,
		nullif(i / 2, CASE WHEN i %% 5 < 2 THEN i / 2 ELSE -1 END),
		CASE i %% 4 WHEN 0 THEN 'Mim' WHEN 1 THEN 'MIM' WHEN 2 THEN 'anik' END
	FROM n`

// A task is a row, and its own key.
type task struct {
	ID, Status int64
	A, B, Due  *int64
	Lower      *string
}

const selectTasks = `SELECT id, status, a, b, due, lower(name) FROM tasks WHERE `

func scanTask(rows sqlrows.Row) (task, error) {
	var k task
	err := rows.Scan(&k.ID, &k.Status, &k.A, &k.B, &k.Due, &k.Lower)
	return k, err
}

// taskColumns reads an ORDER BY list.
func taskColumns(orderBy string) (columns []pagination.Column[task]) {
	values := map[string]func(task) any{
		"id": func(k task) any { return k.ID }, "status": func(k task) any { return k.Status },
		"a": func(k task) any { return k.A }, "b": func(k task) any { return k.B },
		"due": func(k task) any { return k.Due }, "lower(name)": func(k task) any { return k.Lower },
	}
	for term := range strings.SplitSeq(orderBy, ", ") {
		name, _, _ := strings.Cut(term, " ")
		c := pagination.Column[task]{Name: name, Desc: strings.Contains(term, "DESC"), Value: values[name]}
		if strings.Contains(name, "(") {
			c.Name, c.Expr = "", name
		}
		if strings.HasSuffix(term, "FIRST") {
			c.Nulls = pagination.NullsFirst
		} else if strings.HasSuffix(term, "LAST") {
			c.Nulls = pagination.NullsLast
		}
		columns = append(columns, c)
	}
	return columns
}

// Each order is also read backward, which covers its mirror image.
var taskOrders = []string{
	"status, id",
	"status DESC, id",
	"due NULLS LAST, id",
	"due DESC NULLS LAST, id",
	"status, due DESC NULLS LAST, id DESC",
	"a NULLS LAST, b NULLS LAST, id",
	"a NULLS FIRST, b DESC NULLS FIRST, id",
	"a DESC NULLS LAST, b NULLS LAST, due NULLS LAST, id",
	"due NULLS LAST, b NULLS LAST, id",
	"lower(name) DESC NULLS LAST, id",
	"status, lower(name) NULLS LAST, id",
	"lower(name) NULLS FIRST, b NULLS LAST, id",
}

// A meter is a connection that can tell what a query costs.
type meter struct {
	conn    *sql.Conn
	dialect pagination.Dialect
	// cost returns how many pages of the database the query reads, and its plan.
	cost func(t *testing.T, query string, args []any) (pages int, plan string)
	// seeks reports whether a plan goes through the index.
	seeks func(plan string) bool
	// maxPages is the most that one page of the list may cost. The index's pages are
	// made small, so that a scan of one tie costs more.
	maxPages int
}

func (m meter) exec(t *testing.T, statement string) {
	_, err := m.conn.ExecContext(t.Context(), statement)
	require.NoError(t, err)
}

func connect(t *testing.T, driver, source string) *sql.Conn {
	db, err := sql.Open(driver, source)
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	conn, err := db.Conn(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func postgresMeter(t *testing.T) meter {
	url, _ := servers.Postgres(t)
	m := meter{conn: connect(t, "pgx", url), dialect: pagination.Dollar, maxPages: 30}
	m.cost = func(t *testing.T, query string, args []any) (int, string) {
		var text string
		explain := "EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON) "
		require.NoError(t, m.conn.QueryRowContext(t.Context(), explain+query, args...).Scan(&text))
		var plans []struct {
			Plan struct {
				Hit  int `json:"Shared Hit Blocks"`
				Read int `json:"Shared Read Blocks"`
			}
		}
		require.NoError(t, json.Unmarshal([]byte(text), &plans))
		return plans[0].Plan.Hit + plans[0].Plan.Read, strings.Join(strings.Fields(text), " ")
	}
	m.seeks = func(plan string) bool { return strings.Contains(plan, "Index") && !strings.Contains(plan, "Seq Scan") }
	m.exec(t, `CREATE UNLOGGED TABLE tasks (id bigint PRIMARY KEY, owner int, a int, b int, status int NOT NULL, due int, name text)`)
	return m
}

func sqliteMeter(t *testing.T) meter {
	m := meter{conn: connect(t, "sqlite", ":memory:"), dialect: pagination.Question, maxPages: 130}
	m.exec(t, `PRAGMA page_size = 512`)
	pagesRead := func() (pages int) {
		require.NoError(t, m.conn.Raw(func(conn any) (err error) {
			pages, _, err = conn.(sqlite.DBStatus).Status(sqlite.DBStatusCacheHit, true)
			return err
		}))
		return pages
	}
	m.cost = func(t *testing.T, query string, args []any) (int, string) {
		steps, err := sqlrows.QueryAll(t.Context(), m.conn, func(rows sqlrows.Row) (detail string, err error) {
			err = rows.Scan(new(int), new(int), new(int), &detail)
			return detail, err
		}, "EXPLAIN QUERY PLAN "+query, args...)
		require.NoError(t, err)
		pagesRead()
		_, err = sqlrows.QueryAll(t.Context(), m.conn, scanTask, query, args...)
		require.NoError(t, err)
		return pagesRead(), strings.Join(steps, "; ")
	}
	m.seeks = func(plan string) bool { return strings.Contains(plan, "SEARCH tasks USING") }
	m.exec(t, `CREATE TABLE tasks (id INTEGER PRIMARY KEY, owner INT, a INT, b INT, status INT NOT NULL, due INT, name TEXT)`)
	return m
}

// hardPlaces returns the rows around which the list changes from one tie, or from NULLs, to
// the next, and rows far from those. It takes a sample where there are many.
func hardPlaces(all []task, columns []pagination.Column[task]) []int {
	places := []int{0, len(all) / 3, len(all) - 1}
	group := func(k task) (name string) {
		for _, c := range columns[:len(columns)-1] {
			switch value := c.Value(k).(type) {
			case *int64:
				name += fmt.Sprint(value == nil)
				if value != nil && c.Name != "due" {
					name += fmt.Sprint(*value)
				}
			case *string:
				if value != nil {
					name += *value
				}
			default:
				name += fmt.Sprint(value)
			}
			if c.Name == "due" {
				break // nearly every due is a tie of its own
			}
		}
		return name
	}
	previous, last := group(all[0]), 0
	for i := pageRows; i < len(all); i += pageRows / 2 {
		if name := group(all[i]); name != previous && i-last > 1000 {
			places = append(places, (last+i)/2, i-pageRows/2-1, i)
			previous, last = name, i
		}
	}
	return places
}

// Wherever a page starts, it has the rows that ORDER BY gives for the whole table, each of
// its queries searches the index, and together they read a few pages of the database.
func TestEveryOrderSeeks(t *testing.T) {
	for name, open := range map[string]func(*testing.T) meter{"Postgres": postgresMeter, "SQLite": sqliteMeter} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := open(t)
			m.exec(t, fmt.Sprintf(fillTasks, taskRows))
			for _, orderBy := range taskOrders {
				t.Run(orderBy, func(t *testing.T) { checkSeeks(t, m, orderBy) })
			}
		})
	}
}

func checkSeeks(t *testing.T, m meter, orderBy string) {
	index := "(owner, " + orderBy + ") WITH (fillfactor = 10)"
	filter := "owner = $1"
	if m.dialect == pagination.Question {
		index = "(owner, " + strings.NewReplacer(" NULLS FIRST", "", " NULLS LAST", "").Replace(orderBy) + ")"
		filter = "owner = ?"
	}
	m.exec(t, `CREATE INDEX tasks_in_order ON tasks `+index+`; ANALYZE tasks`)
	defer m.exec(t, `DROP INDEX tasks_in_order`)
	all, err := sqlrows.QueryAll(t.Context(), m.conn, scanTask, selectTasks+`owner = 1 ORDER BY `+orderBy)
	require.NoError(t, err)

	columns := taskColumns(orderBy)
	order, err := pagination.NewOrder(m.dialect, columns...)
	require.NoError(t, err)
	pager, err := pagination.New([]byte("a secret for this test"), func(k task) task { return k }, nil)
	require.NoError(t, err)

	var pages, most int
	var report strings.Builder
	fetch := func(ctx context.Context, seek pagination.Seek[task]) ([]task, error) {
		clause, err := order.SQL(seek, 1)
		require.NoError(t, err)
		query := selectTasks + filter + " AND " + clause.String()
		cost, plan := m.cost(t, query, clause.Args)
		assert.True(t, m.seeks(plan), "%s\n%s", query, plan)
		pages += cost
		fmt.Fprintf(&report, "%d: %s: %.700s\n", cost, clause, plan)
		return sqlrows.QueryAll(ctx, m.conn, scanTask, query, clause.Args...)
	}
	check := func(r pagination.ConnectionRequest, want []task) {
		pages = 0
		report.Reset()
		got, err := pager.Connection(t.Context(), r, fetch)
		require.NoError(t, err)
		require.Len(t, got.Edges, len(want))
		for i, edge := range got.Edges {
			require.Equal(t, want[i], edge.Node)
		}
		require.LessOrEqual(t, pages, m.maxPages, report.String())
		most = max(most, pages)
	}

	check(pagination.ConnectionRequest{First: new(pageRows)}, all[:pageRows])
	check(pagination.ConnectionRequest{Last: new(pageRows)}, all[len(all)-pageRows:])
	for _, i := range hardPlaces(all, columns) {
		row := func(context.Context, pagination.Seek[task]) ([]task, error) { return all[i : i+1], nil }
		one, err := pager.Connection(t.Context(), pagination.ConnectionRequest{}, row)
		require.NoError(t, err)
		cursor := one.PageInfo.EndCursor
		check(pagination.ConnectionRequest{After: cursor, First: new(pageRows)}, all[i+1:min(i+1+pageRows, len(all))])
		check(pagination.ConnectionRequest{Before: cursor, Last: new(pageRows)}, all[max(i-pageRows, 0):i])
	}
	t.Logf("at most %d pages read", most)
}
