package keys_test

import (
	"context"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/testkit/check"
	"github.com/gathuni/gathuni/internal/testkit/faultrun"
	"github.com/gathuni/gathuni/kgs"
)

// withFalseClock returns an address whose sessions read the time through the
// table clock: shift moves it, and pinned holds it still. A function of the same
// name comes before Postgres's own on the search path, so the store runs
// unchanged and the machine's clock is left alone.
func withFalseClock(t *testing.T, dsn string) string {
	s := connect(t, dsn)
	execute(t, s, `
		CREATE TABLE clock AS SELECT NULL::timestamptz AS pinned, interval '0' AS shift;
		CREATE FUNCTION clock_timestamp() RETURNS timestamptz LANGUAGE sql
			AS 'SELECT coalesce(pinned, pg_catalog.clock_timestamp()) + shift FROM clock'`)
	var own string
	require.NoError(t, s.DB().QueryRowContext(t.Context(), `SELECT current_schema()`).Scan(&own))
	u := sure(url.Parse(dsn))(t)
	query := u.Query()
	query.Set("search_path", own+",pg_catalog")
	u.RawQuery = query.Encode()
	return u.String()
}

// usualSnowflake stamps each id with whatever the clock says.
type usualSnowflake struct {
	clock                *time.Time
	node, last, sequence int64
}

func (s *usualSnowflake) Next(context.Context) (int64, error) {
	now := kgs.MinID(*s.clock)
	if s.sequence++; now != s.last {
		s.last, s.sequence = now, 0
	}
	return now | s.node<<12 | s.sequence, nil
}

func (*usualSnowflake) Release(context.Context) error { return nil }

func TestRecipeSnowflakeWithTheClockSetBack(t *testing.T) {
	type snowflake interface {
		Next(context.Context) (int64, error)
		Release(context.Context) error
	}
	s, clock := connect(t, withFalseClock(t, schema(t))), time.Time{}
	jumps := []time.Duration{0, time.Millisecond, -time.Millisecond, time.Hour, -time.Hour, -time.Hour, 2 * time.Hour, -time.Hour}

	// At each reading of the clock one process carries on, and another starts and crashes.
	story := func(start func(node int64) snowflake) (ids []int64) {
		clock = time.Date(2040, 1, 1, 0, 0, 0, 0, time.UTC)
		survivor, own := start(0), []int64{}
		for _, jump := range jumps {
			clock = clock.Add(jump)
			execute(t, s, `UPDATE clock SET pinned = $1`, clock)
			own = append(own, draw(t, 100, survivor.Next)...)
			require.NoError(t, survivor.Release(t.Context())) // its next id meets the new time
			ids = append(ids, draw(t, 100, start(1).Next)...)
		}
		require.Equal(t, 2040, kgs.IDTime(own[0]).Year(), "the false clock is in use")
		return slices.Concat(ids, own)
	}

	caught(t, check.Unique(story(func(node int64) snowflake { return &usualSnowflake{clock: &clock, node: node} })), "more than once")

	nodes := sure(s.Nodes(t.Context()))(t)
	require.NoError(t, check.Unique(story(func(int64) snowflake { return sure(kgs.NewSnowflake(nodes, nil))(t) })))
	faultrun.Count(t, "fault: clock jumped", len(jumps)-1)
}
