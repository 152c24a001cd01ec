package peers

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/bench/load/loadgen"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// The benchmarks named Cost… measure the processor time of one request in the service
// and its servers together, with the background work that it causes. Their unit is one
// request for /healthz in the same run, which makes machines comparable.
const costCallers = 32

// costStores runs bench for each kind of deployment, with the flags that choose its
// stores: SQLite alone, or a private Postgres and Redis. Both databases sync each commit.
func costStores(b *testing.B, bench func(b *testing.B, flags []string)) {
	costServers(b, func(b *testing.B, flags []string, _ *servers.Server) { bench(b, flags) })
}

// costServers is costStores that also passes the Postgres server, or nil.
func costServers(b *testing.B, bench func(b *testing.B, flags []string, postgres *servers.Server)) {
	if _, err := os.Stat("/proc/self/stat"); err != nil {
		b.Skip("processor time is read from Linux's /proc")
	}
	b.Run("stores=sqlite", func(b *testing.B) { bench(b, []string{"-data=" + b.TempDir()}, nil) })
	b.Run("stores=postgres+redis", func(b *testing.B) {
		postgres := servers.StartPostgres(b, "fsync=on", servers.CountStatements)
		bench(b, []string{"-data=" + b.TempDir(), "-postgres=" + postgres.URL, "-redis=" + servers.StartRedis(b).URL}, postgres)
	})
}

// A costMeter measures the requests of one running service.
type costMeter struct {
	target  *loadgen.Target
	healthz time.Duration
	settled *time.Duration // costOfChildren at the end of the last measurement
	// postgres, if not nil, has its statements counted, those of background work included.
	postgres *servers.Server
}

func newCostMeter(b *testing.B, target *loadgen.Target) costMeter {
	m := costMeter{target: target, settled: new(time.Duration)}
	costSettle(b)
	before := costOfChildren(b)
	script := loadgen.Script{target.Request(http.MethodGet, "/healthz", "", "", http.StatusOK)}
	result := m.load(b, script, loadgen.Options{Duration: time.Second})
	m.healthz = (costOfChildren(b) - before) / time.Duration(result.Answered)
	return m
}

// repeated measures a script that is sent again and again for two seconds.
func (m costMeter) repeated(b *testing.B, work string, script loadgen.Script) {
	m.measure(b, work, script, loadgen.Options{Duration: 2 * time.Second})
}

// once measures a script of which each request is sent once. Run such a benchmark
// with -benchtime 1x and -count 1, since a second round would find the work done.
func (m costMeter) once(b *testing.B, work string, script loadgen.Script) {
	m.measure(b, work, script, loadgen.Options{Duration: 10 * time.Minute, Once: true})
}

func (m costMeter) measure(b *testing.B, work string, script loadgen.Script, opts loadgen.Options) {
	b.Run("work="+work, func(b *testing.B) {
		if costOfChildren(b)-*m.settled > costIdle {
			costSettle(b)
		}
		var result loadgen.Result
		var spent time.Duration
		var statements int64
		for b.Loop() {
			statements = -m.statements(b)
			before := costOfChildren(b)
			result = m.load(b, script, opts)
			*m.settled = costSettle(b)
			spent = *m.settled - before
			statements += m.statements(b)
		}
		each := spent / time.Duration(result.Answered)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(each)/float64(time.Microsecond), "cpu-µs")
		b.ReportMetric(float64(each)/float64(max(m.healthz, 1)), "healthz")
		b.ReportMetric(result.Rate(), "req/s")
		if m.postgres != nil {
			b.ReportMetric(float64(statements)/float64(result.Answered), "statements")
		}
	})
}

func (m costMeter) statements(b *testing.B) int64 {
	if m.postgres == nil {
		return 0
	}
	n, err := m.postgres.Statements(b.Context())
	require.NoError(b, err)
	return n
}

func (m costMeter) load(b *testing.B, script loadgen.Script, opts loadgen.Options) loadgen.Result {
	opts.Connections, opts.Duration = costCallers, httpScaled(opts.Duration)
	result, err := loadgen.Run(b.Context(), m.target, script, &opts)
	require.NoError(b, err)
	require.Positive(b, result.Answered)
	return result
}

// costIdle is the most processor time that counts as doing nothing for a second or so.
const costIdle = 60 * time.Millisecond

// costSettle waits until the background work is done, and returns [costOfChildren]. The
// services flush each second, so that is when they have been all but idle for longer.
func costSettle(b *testing.B) time.Duration {
	const window = 1200 * time.Millisecond
	spent := costOfChildren(b)
	for range 50 {
		before := spent
		time.Sleep(httpScaled(window))
		if spent = costOfChildren(b); spent-before <= costIdle {
			return spent
		}
	}
	b.Fatal("the service is still busy a minute after the last request")
	return 0
}

// costOfChildren returns the processor time so far of every running process that this
// one has started, with their own children, living or ended.
func costOfChildren(b *testing.B) time.Duration {
	// In /proc/PID/stat, counting from the field after the program's name. See proc(5).
	const parentField, firstTimeField, timeFields, tick = 1, 11, 4, 10 * time.Millisecond
	paths, err := filepath.Glob("/proc/[0-9]*/stat")
	require.NoError(b, err)
	children, spent := map[string][]string{}, map[string]time.Duration{}
	for _, path := range paths {
		stat, err := os.ReadFile(path)
		if err != nil {
			continue // it has just ended
		}
		pid, fields := filepath.Base(filepath.Dir(path)), strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		children[fields[parentField]] = append(children[fields[parentField]], pid)
		for _, field := range fields[firstTimeField:][:timeFields] {
			ticks, err := strconv.Atoi(field)
			require.NoError(b, err)
			spent[pid] += time.Duration(ticks) * tick
		}
	}
	var total time.Duration
	for queue := children[strconv.Itoa(os.Getpid())]; len(queue) > 0; queue = queue[1:] {
		total += spent[queue[0]]
		queue = append(queue, children[queue[0]]...)
	}
	return total
}
