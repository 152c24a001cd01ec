package keys_test

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/testkit/check"
)

type publisher func(events.Event)

func (p publisher) Publish(_ context.Context, batch ...events.Event) error {
	for _, e := range batch {
		p(e)
	}
	return nil
}

// relayAll runs a relay until the outbox is empty.
func relayAll(t *testing.T, outbox *sqlstore.Outbox, to publisher) {
	t.Helper()
	relay := sure(sqlstore.NewRelay(outbox, to, &sqlstore.RelayOptions{Lease: time.Second}))(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var g errgroup.Group
	g.Go(func() error { return relay.Run(ctx) })
	await(t, "the outbox is empty", func() bool {
		pending, err := outbox.Pending(ctx)
		return err == nil && len(pending) == 0
	})
	stop()
	require.NoError(t, g.Wait())
}

// placeOrders is a child's work: it commits whichever of five orders are still
// to do, and publishes by printing. It hangs as it is about to publish fatal.
func placeOrders(t *testing.T, dsn, way, fatal string) {
	ctx, s := t.Context(), connect(t, dsn)
	outbox, done := sure(s.Outbox(ctx))(t), pairs[string, bool](t, s, `SELECT id, true FROM orders`)
	publish := func(e events.Event) {
		if e.Key == fatal {
			fmt.Println("stuck")
			<-ctx.Done()
		}
		fmt.Println("published", e.Key)
	}
	for i := len(done); i < 5; i++ {
		e := sure(events.New("orders", strconv.Itoa(i), "order.placed", i))(t)
		require.NoError(t, s.Tx(ctx, func(tx *sql.Tx) error {
			if _, err := tx.ExecContext(ctx, `INSERT INTO orders VALUES ($1)`, e.Key); err != nil || way == "recipe" {
				return err
			}
			return outbox.Add(ctx, tx, e)
		}))
		if way == "recipe" {
			publish(e)
		}
	}
	relayAll(t, outbox, publish)
}

func TestRecipeCommitThenPublish(t *testing.T) {
	if args := childArgs(); args != nil {
		placeOrders(t, args[0], args[1], args[2])
		return
	}
	// A process is killed between a commit and its publish, and another takes over.
	story := func(way string) error {
		dsn := schema(t)
		s, published, stuck := connect(t, dsn), map[string]bool{}, make(chan struct{}, 1)
		execute(t, s, `CREATE TABLE orders (id TEXT PRIMARY KEY)`)
		hear := func(line string) {
			if id, ok := strings.CutPrefix(line, "published "); ok {
				published[id] = true
			} else if line == "stuck" {
				stuck <- struct{}{}
			} else {
				t.Log(line)
			}
		}
		first := spawn(t, hear, dsn, way, "2")
		await(t, "the child is about to publish", func() bool { return len(stuck) > 0 })
		first.kill()
		require.NoError(t, spawn(t, hear, dsn, way, "none").wait())

		var committed []check.Write[string, bool]
		for id := range pairs[string, bool](t, s, `SELECT id, true FROM orders`) {
			committed = append(committed, check.Write[string, bool]{Key: id, Value: true})
		}
		require.Len(t, committed, 5)
		return check.Kept(committed, published)
	}
	caught(t, story("recipe"), "2 is missing")
	require.NoError(t, story("outbox"))
}
