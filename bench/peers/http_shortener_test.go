package peers

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the "pgx" driver
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	_ "modernc.org/sqlite" // the "sqlite" driver

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/bench/load/loadgen"
	"github.com/gathuni/gathuni/bench/workload"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

const (
	shortenerLinks = 1_000_000
	// shortenerPeakWrites is the lesson's new links a second.
	shortenerPeakWrites = 350
)

// shortenerSeed gives a running shortener the links numbered from 0, each with one click
// so far. The API would take minutes, so it writes to the database.
func shortenerSeed(b *testing.B, dataDir string, postgres *servers.Server, links int) {
	var driver, address, numbers string
	if postgres == nil {
		driver, address = "sqlite", sqlstore.SQLiteDSN(filepath.Join(dataDir, "shortener.db"))
		numbers = `WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n < %d) SELECT n FROM numbers`
	} else {
		driver, address = "pgx", postgres.URL+"&search_path=shortener"
		numbers = `SELECT generate_series(0, %d) AS n`
	}
	db, err := sql.Open(driver, address)
	require.NoError(b, err)
	defer db.Close()

	codes := `(SELECT n, CAST(1000000 + n AS TEXT) AS code FROM (` + fmt.Sprintf(numbers, links-1) + `) AS numbers) AS codes`
	statements := []string{
		`INSERT INTO links (folded, twin, code, alias, id, owner, long_url, blob_key, size, permanent, created_at, expires_at)
		SELECT code, '', code, FALSE, n, n / 10, 'https://example.com/articles/' || code || '?utm_source=load', '', 0, FALSE, 1, 0 FROM ` + codes,
		`INSERT INTO gathuni_bucket_totals (name, key, total) SELECT 'clicks', code, 1 FROM ` + codes,
	}
	if postgres != nil { // or else autovacuum would do it during a measurement
		statements = append(statements, `VACUUM ANALYZE links, gathuni_bucket_totals`)
	}
	for _, statement := range statements {
		_, err := db.ExecContext(b.Context(), statement)
		require.NoError(b, err)
	}
}

// BenchmarkCostShortener starts with every cache empty, and counts the clicks' way to
// the database as part of a redirect.
func BenchmarkCostShortener(b *testing.B) {
	links := shortenerLinks
	if testing.Short() {
		links = 10_000
	}
	costServers(b, func(b *testing.B, flags []string, postgres *servers.Server) {
		target, stop := httpStartService(b, "shortener", flags...)
		shortenerSeed(b, strings.TrimPrefix(flags[0], "-data="), postgres, links)
		meter := newCostMeter(b, target)
		meter.postgres = postgres

		// Links are drawn by rank. Codes that are close in rank are far apart in the index.
		byRank := rand.New(rand.NewPCG(1, 2)).Perm(links)
		visits := func(n int, rank func(i int) int) loadgen.Script {
			script := make(loadgen.Script, n)
			for i := range script {
				script[i] = target.Request(http.MethodGet, fmt.Sprint("/", 1_000_000+byRank[rank(i)]), "", "", http.StatusFound)
			}
			return script
		}
		zipf, err := workload.NewClicks(1, links)
		require.NoError(b, err)
		popular := func(int) int { return zipf.Next() }
		unpopular := func(i int) int { return links - 1 - i }

		meter.once(b, "redirect-to-an-uncached-link", visits(links/40, unpopular))
		if postgres != nil { // a new instance finds the same links in Redis
			stop()
			target, _ = httpStartService(b, "shortener", flags...)
			meter.target = target
			meter.once(b, "redirect-to-a-link-in-redis", visits(links/40, unpopular))
		}
		meter.once(b, "redirect-by-zipf", visits(links/10, popular))

		b.Run("work=new-link-beside-redirects", func(b *testing.B) {
			reads := visits(links/5, func(i int) int { return links/2 + i })
			shortenerWriteBesideReads(b, target, reads)
		})
	})
}

// shortenerWriteBesideReads reports how long a new link waits, from when it was due,
// while redirects run flat out.
func shortenerWriteBesideReads(b *testing.B, target *loadgen.Target, reads loadgen.Script) {
	owner := httpDecode[struct{ Token string }](b, target,
		target.Request(http.MethodPost, "/api/v1/users", "", `{"email":"load@example.com"}`, http.StatusCreated))
	writes := loadgen.Script{target.Request(http.MethodPost, "/api/v1/urls", owner.Token, `{"long_url":"https://example.com/new"}`, http.StatusCreated)}
	length := httpScaled(3 * time.Second)
	var read, written loadgen.Result
	for b.Loop() {
		var both errgroup.Group
		both.Go(func() (err error) {
			read, err = loadgen.Run(b.Context(), target, reads, &loadgen.Options{Duration: length, Connections: costCallers})
			return err
		})
		both.Go(func() (err error) {
			written, err = loadgen.Run(b.Context(), target, writes, &loadgen.Options{Duration: length, Connections: costCallers, Rate: shortenerPeakWrites})
			return err
		})
		require.NoError(b, both.Wait())
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*written.P50.Seconds(), "p50-ms")
	b.ReportMetric(1000*written.P99.Seconds(), "p99-ms")
	b.ReportMetric(read.Rate(), "redirects/s")
}
