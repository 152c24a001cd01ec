// Paging reads an existing table a page at a time, as a GraphQL resolver would. The
// tasks are sorted by a nullable column, then by an expression, then by a UUID.
//
//	go run ./examples/recipes/paging
//	go run ./examples/recipes/paging -postgres postgres://localhost/mydb
package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/google/uuid"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/gathuni/gathuni/pagination"
)

// The table is temporary, so the program leaves nothing in your database.
const schema = `
CREATE TEMPORARY TABLE tasks (id uuid PRIMARY KEY, team text NOT NULL, name text NOT NULL, due_day int);
CREATE INDEX tasks_by_due ON tasks (team, due_day, lower(name), id);
INSERT INTO tasks VALUES
	('f47ac10b-58cc-4372-a567-0e02b2c3d479', 'kitchen', 'Wash rice', 2),
	('9b2d6c1e-7a40-4c55-8f13-5d1e0a6b7c21', 'kitchen', 'buy hilsa', 2),
	('3c8e1f5a-0b97-4d62-a4c8-91f2e7d0b533', 'kitchen', 'Sharpen knives', NULL),
	('d1a04b77-6e23-48f9-b50c-2a7c9e4f1d86', 'kitchen', 'Order gas', 1),
	('5e9f2a30-c4d1-4b8e-9a76-e03b8d5c6f14', 'kitchen', 'label jars', NULL),
	('a67b3d92-1f08-4e5c-8d24-7c6a0f9e3b58', 'garden', 'Water plants', 1)`

type task struct {
	name string
	key  key
}

// A key holds what a task is sorted by, as the database computed it.
type key struct {
	DueDay    sql.Null[int64]
	LowerName string
	ID        uuid.UUID
}

func main() {
	postgres := flag.String("postgres", "", "a Postgres `URL`; without one, SQLite runs in memory")
	flag.Parse()
	if err := run(context.Background(), *postgres, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, postgres string, out io.Writer) error {
	driver, source, dialect := "sqlite", ":memory:", pagination.Question
	if postgres != "" {
		driver, source, dialect = "pgx", postgres, pagination.Dollar
	}
	db, err := sql.Open(driver, source)
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1) // a temporary table belongs to one connection
	if _, err := db.ExecContext(ctx, schema); err != nil {
		return err
	}

	order, err := pagination.NewOrder(dialect,
		pagination.Column[key]{Name: "due_day", Nulls: pagination.NullsLast, Value: func(k key) any { return k.DueDay }},
		pagination.Column[key]{Expr: "lower(name)", Value: func(k key) any { return k.LowerName }},
		pagination.Column[key]{Name: "id", Value: func(k key) any { return k.ID }},
	)
	if err != nil {
		return err
	}
	secret := []byte(rand.Text()) // a service loads one that all its instances share
	pager, err := pagination.New(secret, func(t task) key { return t.key }, nil)
	if err != nil {
		return err
	}
	fetch := tasksOf(db, order, "kitchen")

	request := pagination.ConnectionRequest{Query: "tasks?team=kitchen", First: new(2)}
	for {
		page, err := pager.Connection(ctx, request, fetch)
		if err != nil {
			return err
		}
		show(out, "first 2:", page)
		if !page.PageInfo.HasNextPage {
			break
		}
		request.After = page.PageInfo.EndCursor
	}

	// Any row's cursor also leads backward.
	back := pagination.ConnectionRequest{Query: request.Query, Last: new(2), Before: request.After}
	page, err := pager.Connection(ctx, back, fetch)
	if err != nil {
		return err
	}
	show(out, "last 2 before label jars:", page)
	return nil
}

// tasksOf reads one team's tasks. The order writes the end of the query.
func tasksOf(db *sql.DB, order *pagination.Order[key], team string) pagination.Fetch[task, key] {
	return func(ctx context.Context, seek pagination.Seek[key]) ([]task, error) {
		clause, err := order.SQL(seek, team)
		if err != nil {
			return nil, err
		}
		query := `SELECT name, due_day, lower(name), id FROM tasks WHERE team = $1 AND ` + clause.String()
		rows, err := db.QueryContext(ctx, query, clause.Args...)
		if err != nil {
			return nil, err
		}
		defer rows.Close()
		var tasks []task
		for rows.Next() {
			var t task
			if err := rows.Scan(&t.name, &t.key.DueDay, &t.key.LowerName, &t.key.ID); err != nil {
				return nil, err
			}
			tasks = append(tasks, t)
		}
		return tasks, rows.Err()
	}
}

func show(out io.Writer, title string, page pagination.Connection[task]) {
	var names []string
	for _, edge := range page.Edges {
		names = append(names, edge.Node.name)
	}
	fmt.Fprintf(out, "%s %q previous=%t next=%t\n", title, names, page.PageInfo.HasPreviousPage, page.PageInfo.HasNextPage)
}
