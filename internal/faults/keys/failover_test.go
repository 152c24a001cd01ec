package keys_test

import (
	"fmt"
	"io/fs"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/internal/testkit/check"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/kgs"
)

// reconnecting returns a store none of whose connections outlives a failover.
func reconnecting(t *testing.T, dsn string) *sqlstore.Store {
	s := connect(t, dsn)
	s.DB().SetMaxIdleConns(0)
	return s
}

// laggingReplica returns a replica that has all that primary has now, and gets no more.
func laggingReplica(t *testing.T, primary *servers.Server) *servers.Server {
	t.Helper()
	replica := servers.StartReplica(t, primary)
	require.NoError(t, replica.CatchUp(t.Context(), primary))
	replica.Kill()
	return replica
}

// An issuer is one process's sources of keys and node numbers.
type issuer struct {
	name   string
	ranges *kgs.Ranges
	pool   *kgs.Pool
	nodes  *sqlstore.Nodes
}

// issued holds all that was handed out. Every lease outlasts the test.
type issued struct {
	ranged, pooled []string
	holders        map[int]string
	issuers        int
}

func (all *issued) start(t *testing.T, dsn string) issuer {
	ctx, s := t.Context(), reconnecting(t, dsn)
	all.issuers++
	return issuer{
		name:   fmt.Sprint("process ", all.issuers),
		ranges: sure(kgs.NewRanges(sure(s.Ranges(ctx, "links"))(t), secret, nil))(t),
		pool:   sure(kgs.NewPool(sure(s.KeyPool(ctx, "links"))(t), &kgs.PoolOptions{Target: 300}))(t),
		nodes:  sure(s.Nodes(ctx))(t),
	}
}

func (all *issued) draw(t *testing.T, issuers ...issuer) {
	t.Helper()
	ctx := t.Context()
	for _, p := range issuers {
		require.NoError(t, p.pool.TopUp(ctx))
		all.ranged = append(all.ranged, sure(p.ranges.Bundle(ctx, 100))(t)...)
		all.pooled = append(all.pooled, sure(p.pool.Bundle(ctx, 100))(t)...)
		node := sure(p.nodes.Lease(ctx, p.name, time.Time{}, time.Hour))(t).Node
		if holder, held := all.holders[node]; held {
			assert.Equal(t, holder, p.name, "the holder of node %d", node)
		}
		all.holders[node] = p.name
	}
	assert.NoError(t, check.Unique(all.ranged), "ranges")
	assert.NoError(t, check.Unique(all.pooled), "pool")
}

func TestAPromotedReplicaRepeatsNothing(t *testing.T) {
	t.Parallel()
	ctx, first := t.Context(), servers.StartPostgres(t)
	dsn, all := first.URL, &issued{holders: map[int]string{}}
	running := all.start(t, dsn)
	all.draw(t, running)

	second := laggingReplica(t, first)
	all.draw(t, running, all.start(t, dsn))
	require.NoError(t, servers.FailOver(ctx, first, second))

	// The next replica sees nothing that the second primary issues, not even its skip.
	third := laggingReplica(t, second)
	all.draw(t, all.start(t, dsn), running, all.start(t, dsn))
	require.NoError(t, servers.FailOver(ctx, second, third))
	all.draw(t, running, all.start(t, dsn), all.start(t, dsn))

	left := pairs[string, int](t, connect(t, dsn), `SELECT 'free', count(*) FROM gathuni_pool_keys WHERE turn < 2`)
	require.Zero(t, left["free"], "the keys of earlier timelines are marked as used")
}

func TestAPromotedReplicaThatNeverSawTheTablesRepeatsNothing(t *testing.T) {
	t.Parallel()
	ctx, first := t.Context(), servers.StartPostgres(t)
	dsn, all := first.URL, &issued{holders: map[int]string{}}
	second, sibling := laggingReplica(t, first), laggingReplica(t, first)
	all.draw(t, all.start(t, dsn), all.start(t, dsn))
	require.NoError(t, servers.FailOver(ctx, first, second))
	running := all.start(t, dsn)
	all.draw(t, running, all.start(t, dsn))

	// This one gets the same timeline as the second. Only chance keeps its node numbers
	// apart, but a process that kept running knows how far the counter had come.
	require.NoError(t, servers.FailOver(ctx, second, sibling))
	all.start(t, dsn)
	all.ranged = append(all.ranged, sure(running.ranges.Bundle(ctx, 100))(t)...)
	require.NoError(t, check.Unique(all.ranged))
}

func TestAReleasedDatabaseIsUpgradedAfterAPromotion(t *testing.T) {
	t.Parallel()
	ctx, first := t.Context(), servers.StartPostgres(t)
	s := reconnecting(t, first.URL)
	for _, part := range []string{"ranges", "pool", "nodes"} {
		execute(t, s, string(sure(fs.ReadFile(sqlstore.Migrations(), "postgres/"+part+"/0001_"+part+".sql"))(t)))
	}
	// These are the writes of version 1.
	execute(t, s, `INSERT INTO gathuni_ranges VALUES ('links', 'v1:sequential:5', 100)`)
	execute(t, s, `INSERT INTO gathuni_pool_keys VALUES ('links', 'claimed', random())`)
	second := laggingReplica(t, first)
	execute(t, s, `UPDATE gathuni_ranges SET next = 400000`)
	execute(t, s, `UPDATE gathuni_pool_keys SET turn = NULL`)
	execute(t, s, `UPDATE gathuni_nodes SET owner = 'old', until_ms = 9e12 WHERE node = 0`)
	require.NoError(t, servers.FailOver(ctx, first, second))

	next := sure(sure(s.Ranges(ctx, "links"))(t).Reserve(ctx, "v1:sequential:5", 1))(t)
	require.Greater(t, next, int64(400_000))
	require.LessOrEqual(t, next, int64(1_000_100), "short codes are not used up")
	require.Empty(t, sure(sure(s.KeyPool(ctx, "links"))(t).Claim(ctx, 1))(t))
	require.NotZero(t, sure(sure(s.Nodes(ctx))(t).Lease(ctx, "new", time.Time{}, time.Hour))(t).Node)
}

func TestAPromotedReplicaGivesNoFollowVersionTwice(t *testing.T) {
	t.Parallel()
	ctx, first := t.Context(), servers.StartPostgres(t)
	follows := sure(reconnecting(t, first.URL).Follows(ctx))(t)
	follow := func(user, author int64) (following, followers int64) {
		require.NoError(t, follows.Follow(ctx, user, author))
		return sure(follows.Following(ctx, user))(t).Version, sure(follows.FollowersVersion(ctx, author))(t)
	}
	second := laggingReplica(t, first)
	lostFollowing, lostFollowers := follow(1, 2)
	require.NoError(t, servers.FailOver(ctx, first, second))
	following, _ := follow(1, 3)
	_, followers := follow(4, 2)
	require.Greater(t, following, lostFollowing)
	require.Greater(t, followers, lostFollowers)
}
