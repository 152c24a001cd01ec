package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/gathuni/gathuni/internal/sqlrows"
)

// Group commit. Most of a small write's cost is its commit: the pages that it touched
// are copied to the log, and the disk is synced. So a caller who has finished while
// another is waiting passes on the open transaction, and the last one commits for all:
//
//	A: BEGIN, insert, and wait
//	B: SAVEPOINT, insert fails, ROLLBACK TO, RELEASE, and wait
//	C: SAVEPOINT, insert, RELEASE, COMMIT; now A, B and C return
//
// There is no timer and no goroutine, and a lone caller commits at once. B waits too,
// since its failure may rest on A's insert, which is not yet durable or visible.

// maxGroupAge is how long a group takes new members, who delay the earlier ones.
const maxGroupAge = 10 * time.Millisecond

// A group is one transaction that several calls of [Store.Write] share.
type group struct {
	*writer
	tx      *sql.Tx
	cancel  context.CancelFunc
	bound   map[string]*sql.Stmt // the writer's statements, for use in tx
	began   time.Time
	kept    bool // whether the first member has succeeded; if it fails, the group ends
	checked bool // whether the writer's schemaCheck is that of tx

	done chan struct{} // closed when tx has ended
	err  error         // why no member's writes stand
}

// write is [Store.Write].
func (w *writer) write(ctx context.Context, fn func(*WriteTx) error) error {
	w.waiting.Add(1)
	g, err := w.await(ctx, w.open)
	w.waiting.Add(-1)
	if err == nil && g == nil {
		g, err = w.beginGroup(ctx)
	}
	if err != nil {
		return err
	}
	err = g.run(ctx, fn)
	<-g.done
	if g.kept && g.err != nil { // this comes first, since a refusal may rest on writes that were lost
		return wrap("commit", g.err)
	}
	return err
}

// beginGroup is for the holder of the lock, which it gives up if it fails.
func (w *writer) beginGroup(ctx context.Context) (*group, error) {
	// ctx may end the wait for a transaction, but not the transaction.
	shared, cancel := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, cancel)
	tx, err := w.begin(shared)
	if !detach() {
		err = ctx.Err()
	}
	if err != nil {
		cancel()
		w.unlock(false)
		return nil, wrap("begin", err)
	}
	return &group{
		writer: w, tx: tx, cancel: cancel, bound: map[string]*sql.Stmt{}, began: time.Now(), done: make(chan struct{}),
	}, nil
}

// run calls fn, and passes the group on even if fn panics.
func (g *group) run(ctx context.Context, fn func(*WriteTx) error) error {
	defer g.passOn()
	if err := ctx.Err(); err != nil {
		return wrap("begin", err)
	}
	tx := g.member(ctx)
	if !g.kept {
		err := tx.run(fn)
		g.kept = err == nil
		return err
	}
	if g.exec(`SAVEPOINT gathuni_write`); g.err != nil {
		return g.err
	}
	keep := false
	defer func() {
		if !keep {
			g.exec(`ROLLBACK TO gathuni_write`)
		}
		g.exec(`RELEASE gathuni_write`)
	}()
	err := tx.run(fn)
	keep = err == nil
	return err
}

func (g *group) member(ctx context.Context) *WriteTx { return &WriteTx{tx: g.tx, ctx: ctx, group: g} }

// passOn gives the group to a caller who is waiting, or else ends it.
func (g *group) passOn() {
	if g.err == nil && g.kept && g.waiting.Load() > 0 && time.Since(g.began) < maxGroupAge && g.sharable() {
		select {
		case g.open <- g:
			return
		default:
		}
	}
	if g.err == nil && g.kept {
		g.err = g.tx.Commit()
	} else {
		_ = g.tx.Rollback()
	}
	g.cancel()
	close(g.done)
	g.unlock(g.err == nil)
}

// exec runs a statement that the whole group depends on.
func (g *group) exec(query string) {
	if g.err == nil {
		_, g.err = g.member(context.Background()).ExecContext(context.Background(), query)
	}
}

// prepared returns query's statement, or nil until a later group.
func (g *group) prepared(query string) (*sql.Stmt, error) {
	if stmt := g.bound[query]; stmt != nil {
		return stmt, nil
	}
	stmt, preparable := g.statements.lookup(query)
	if stmt != nil {
		g.bound[query] = g.tx.Stmt(stmt)
		return g.bound[query], nil
	}
	if clause := failsWholeTx.FindString(query); clause != "" {
		return nil, fmt.Errorf("%w: %q could undo other callers' writes, so use Store.Tx", ErrInvalid, clause)
	}
	if preparable && len(g.unprepared) < maxPrepared {
		g.unprepared[query] = struct{}{}
	}
	return nil, nil
}

// checkOpen follows a statement that failed. After some failures, such as a full disk,
// SQLite has rolled everything back, and would commit each later statement by itself.
func (g *group) checkOpen(failure error) {
	if _, err := g.tx.Exec(`BEGIN`); err == nil {
		g.err = cmp.Or(g.err, failure)
	}
}

// failsWholeTx matches the SQL by which one member's mistake would fail them all.
var failsWholeTx = regexp.MustCompile(
	`(?i)\b(INITIALLY\s+DEFERRED|defer_foreign_keys|(OR\s+|CONFLICT\s+|RAISE\s*\(\s*)ROLLBACK)\b`)

// A schemaCheck says whether transactions can be shared under one version of the schema.
type schemaCheck struct {
	version  int64
	sharable bool
}

// sharable reports whether the schema is free of [failsWholeTx], and false if it cannot tell.
func (g *group) sharable() bool {
	g.checked = g.checked || g.member(context.Background()).run(g.checkSchema) == nil
	return g.checked && g.schema.sharable
}

func (g *group) checkSchema(tx *WriteTx) error {
	var version int64
	err := tx.QueryRowContext(tx.ctx, `PRAGMA schema_version`).Scan(&version)
	if err != nil || version == g.schema.version {
		return err
	}
	definitions, err := sqlrows.QueryAll(tx.ctx, g.tx, sqlrows.ScanOne[string], `SELECT sql FROM sqlite_schema WHERE sql NOT NULL`)
	if err == nil {
		g.schema = schemaCheck{version, !slices.ContainsFunc(definitions, failsWholeTx.MatchString)}
	}
	return err
}
