package keys_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/testkit/check"
	"github.com/gathuni/gathuni/internal/testkit/faultrun"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/kgs"
)

// Bundles are small and leases short, so that most faults land on a store call.
const bundleSize = 20

var methods = []string{"file", "ranges", "pool", "snowflake"}

// drawUntilKilled is a child's work: it prints each value that it is given.
func drawUntilKilled(t *testing.T, dsn, path string) {
	ctx, s := t.Context(), connect(t, dsn)
	s.DB().SetMaxIdleConns(8)
	generate := func(method string, source kgs.Source) {
		go announce(ctx, method, sure(kgs.New(source, &kgs.Options{BundleSize: bundleSize}))(t).Next)
	}
	generate("file", sure(kgs.NewRanges(sure(kgs.OpenFileRangeStore(ctx, path))(t), secret, nil))(t))
	generate("ranges", sure(kgs.NewRanges(sure(s.Ranges(ctx, "links"))(t), secret, nil))(t))
	pool := sure(kgs.NewPool(sure(s.KeyPool(ctx, "links"))(t), &kgs.PoolOptions{Target: 500, Interval: 200 * time.Millisecond}))(t)
	generate("pool", pool)
	go announce(ctx, "snowflake", sure(kgs.NewSnowflake(sure(s.Nodes(ctx))(t), &kgs.SnowflakeOptions{Term: kgs.MinTerm}))(t).Next)
	require.NoError(t, pool.Run(ctx))
}

func announce[T any](ctx context.Context, method string, next func(context.Context) (T, error)) {
	for ctx.Err() == nil {
		if v, err := next(ctx); err == nil {
			fmt.Println(method, v)
		}
		time.Sleep(time.Millisecond)
	}
}

type drawer struct {
	child  int
	method string
}

// A ledger holds what the children were given.
type ledger struct {
	mu     sync.Mutex
	issued map[string][]string
	recent map[drawer]int // since the last fault
}

func (l *ledger) hear(t *testing.T, child int) func(string) {
	return func(line string) {
		method, value, _ := strings.Cut(line, " ")
		if !slices.Contains(methods, method) {
			if method != "===" {
				t.Errorf("child %d: %s", child, line)
			}
			return
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.issued[method] = append(l.issued[method], value)
		l.recent[drawer{child, method}]++
	}
}

// awaitService waits until each child has drawn, by each method, more than it can have had in memory.
func (l *ledger) awaitService(t *testing.T, children int, after string) {
	t.Helper()
	l.mu.Lock()
	clear(l.recent)
	l.mu.Unlock()
	await(t, "service returns after: "+after, func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		served := 0
		for _, n := range l.recent {
			if n > 3*bundleSize {
				served++
			}
		}
		return served == children*len(methods)
	})
}

func TestNoKeyOrIDIsIssuedTwice(t *testing.T) {
	if args := childArgs(); args != nil {
		drawUntilKilled(t, args[0], args[1])
		return
	}
	rng, server := rand.New(rand.NewPCG(faultrun.Seed(t), 0)), servers.StartPostgres(t)
	dsn, proxy := proxied(t, withFalseClock(t, server.URL))
	admin, path := connect(t, server.URL), filepath.Join(t.TempDir(), "ranges")
	admin.DB().SetMaxIdleConns(0) // no connection outlives a crash
	l := &ledger{issued: map[string][]string{}, recent: map[drawer]int{}}
	children := make([]*child, 3)
	for i := range children {
		children[i] = spawn(t, l.hear(t, i), dsn, path)
	}
	l.awaitService(t, len(children), "the start")

	shift := 0
	kill := func() {
		i := rng.IntN(len(children))
		children[i].kill()
		children[i] = spawn(t, l.hear(t, i), dsn, path)
	}
	faults := []struct {
		name  string
		cause func()
	}{
		{"process killed", kill}, {"process killed", kill}, {"process killed", kill},
		{"postgres killed and restarted", func() {
			server.Kill()
			require.NoError(t, server.Start(t.Context()))
		}},
		{"lagging postgres replica promoted", func() {
			replica := laggingReplica(t, server)
			l.awaitService(t, len(children), "the replica fell behind")
			require.NoError(t, servers.FailOver(t.Context(), server, replica))
			server.Close()
			server = replica
		}},
		{"reply to a commit lost", func() {
			lost := proxy.Lost()
			proxy.LoseReply(commitMessage)
			await(t, "a reply is lost", func() bool { return proxy.Lost() > lost })
		}},
		{"connections cut", proxy.Cut},
		{"clock jumped", func() {
			// Few and close readings, so that the clock comes back to times that were used.
			shifts := []string{"0", "-1 hour", "-2 seconds", "2 seconds", "1 hour"}
			shift = (shift + 1 + rng.IntN(len(shifts)-1)) % len(shifts)
			execute(t, admin, `UPDATE clock SET shift = $1::text::interval`, shifts[shift])
		}},
	}
	caused, end := map[string]int{}, time.Now().Add(faultrun.Length(6*time.Second, 60*time.Second))
	for time.Now().Before(end) {
		for _, i := range rng.Perm(len(faults)) {
			time.Sleep(time.Duration(rng.Int64N(int64(30 * time.Millisecond))))
			faults[i].cause()
			caused[faults[i].name]++
			l.awaitService(t, len(children), faults[i].name)
		}
	}

	for _, c := range children {
		c.kill()
	}
	for name, n := range caused {
		faultrun.Count(t, "fault: "+name, n)
	}
	for method, issued := range l.issued {
		require.NoError(t, check.Unique(issued), method)
		faultrun.Count(t, "op: keys or ids drawn ("+method+")", len(issued))
	}
}
