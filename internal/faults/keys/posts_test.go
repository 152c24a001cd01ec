//go:build unix

package keys_test

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/internal/testkit/check"
	"github.com/gathuni/gathuni/internal/testkit/faultrun"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/timeline"
)

// postUntilKilled is a child's work. It sends each post until that succeeds, and then
// prints it. Every new post also updates one row that all the children share.
func postUntilKilled(t *testing.T, dsn string, author int64) {
	db := connect(t, fmt.Sprint(dsn, "&application_name=author", author)).DB()
	// The long set runs with the default timeouts.
	options := faultrun.Length(&sqlstore.Options{IdleTimeout: time.Second}, nil)
	s := sure(sqlstore.New(db, sqlstore.Postgres, options))(t)
	posts := sure(s.Posts(t.Context()))(t)
	send := func(id int64) error {
		ctx, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond+rand.N(time.Second))
		defer cancel()
		return s.Tx(ctx, func(tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, `UPDATE shared SET posts = posts + 1
				WHERE NOT EXISTS (SELECT 1 FROM gathuni_posts WHERE id = $1)`, id)
			if err != nil {
				return err
			}
			time.Sleep(5 * time.Millisecond)
			return only(posts.AddTx(ctx, tx, timeline.Post{Author: author, ID: id}))
		})
	}
	for id := author << 32; ; id++ {
		for send(id) != nil {
			time.Sleep(10 * time.Millisecond)
		}
		fmt.Println(author, id)
	}
}

// receipts holds the posts that the children were told are stored.
type receipts struct {
	mu     sync.Mutex
	posts  []check.Write[int64, int64] // each id's author
	counts map[int64]int               // by author
}

func (r *receipts) hear(line string) {
	var post check.Write[int64, int64]
	if _, err := fmt.Sscan(line, &post.Value, &post.Key); err != nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.posts = append(r.posts, post)
	r.counts[post.Value]++
}

func (r *receipts) count(author int64) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.counts[author]
}

func (r *receipts) awaitPosts(t *testing.T, after string, authors ...int64) {
	t.Helper()
	for _, author := range authors {
		before := r.count(author)
		await(t, "posts go on after: "+after, func() bool { return r.count(author) > before+3 })
	}
}

func TestNoPostIsLostOrStalled(t *testing.T) {
	if args := childArgs(); args != nil {
		postUntilKilled(t, args[0], sure(strconv.ParseInt(args[1], 10, 64))(t))
		return
	}
	t.Parallel()
	ctx, rng := t.Context(), rand.New(rand.NewPCG(faultrun.Seed(t), 0))
	primary := servers.StartPostgres(t)
	admin := reconnecting(t, primary.URL)
	execute(t, admin, `CREATE TABLE shared AS SELECT 0 AS posts`)
	told := &receipts{counts: map[int64]int{}}
	children := map[int64]*child{}
	for author := int64(1); author <= 2; author++ {
		children[author] = spawn(t, told.hear, primary.URL, fmt.Sprint(author))
	}
	told.awaitPosts(t, "the start", 1, 2)

	holdsLock := func(author int64) bool {
		return len(pairs[int, int](t, admin, fmt.Sprintf(`SELECT pid, 0 FROM pg_stat_activity
			WHERE application_name = 'author%d' AND state = 'idle in transaction' AND backend_xid IS NOT NULL`, author))) > 0
	}
	faults := []struct {
		name  string
		cause func()
	}{
		{"process stopped in a transaction", func() {
			stopped := 1 + rng.Int64N(2)
			signal := func(s syscall.Signal) { require.NoError(t, children[stopped].cmd.Process.Signal(s)) }
			for signal(syscall.SIGSTOP); !holdsLock(stopped); signal(syscall.SIGSTOP) {
				signal(syscall.SIGCONT)
				time.Sleep(time.Duration(rng.Int64N(int64(10 * time.Millisecond))))
			}
			told.awaitPosts(t, "the other process stopped", 3-stopped)
			signal(syscall.SIGCONT)
		}},
		{"synchronous standby killed, then promoted", func() {
			standby := servers.StartReplica(t, primary)
			require.NoError(t, primary.RequireStandby(ctx))
			told.awaitPosts(t, "a standby joined", 1, 2)
			standby.Kill()
			time.Sleep(1500 * time.Millisecond) // each child gives up and resends
			require.NoError(t, servers.FailOver(ctx, primary, standby))
			primary.Close()
			primary = standby
		}},
	}
	rounds := faultrun.Length(1, 4)
	for range rounds {
		for _, i := range rng.Perm(len(faults)) {
			faults[i].cause()
			told.awaitPosts(t, faults[i].name, 1, 2)
		}
	}

	for _, c := range children {
		c.kill()
	}
	require.NoError(t, check.Kept(told.posts, pairs[int64, int64](t, admin, `SELECT id, author FROM gathuni_posts`)))
	for _, fault := range faults {
		faultrun.Count(t, "fault: "+fault.name, rounds)
	}
	faultrun.Count(t, "op: posts acknowledged", len(told.posts))
}
