package servicetest

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// patience is how long an instance may take to stop or answer.
const patience = time.Minute

// startPatience is longer, as an instance may import a large graph on a busy machine.
const startPatience = 3 * time.Minute

// An Instance is one process of the service. Its Client has no token.
type Instance struct {
	// Client.URL stays the same over a restart.
	Client

	deployment *Deployment
	args       []string
	output     output
	cmd        *exec.Cmd
	exited     chan struct{}
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

// Logs returns all that the instance has printed, over all its runs.
func (in *Instance) Logs() string {
	in.output.mu.Lock()
	defer in.output.mu.Unlock()
	return in.output.text.String()
}

func (d *Deployment) newInstance(args []string) *Instance {
	in := &Instance{deployment: d, args: args}
	in.service = d.service
	in.transport = &http.Transport{MaxIdleConnsPerHost: 64}
	d.t.Cleanup(func() {
		in.Kill()
		logs := in.Logs()
		assert.NotRegexp(d.t, `panic: |panic serving|fatal error: |DATA RACE`, logs)
		if d.t.Failed() {
			d.t.Logf("%s %q printed:\n%s", in.URL, args, logs[max(0, len(logs)-4000):])
		}
	})
	return in
}

var listening = regexp.MustCompile(`listening on (http://\S+)\n`)

// start reports whether the process came to listen, or exited first.
func (in *Instance) start(t testing.TB) bool {
	t.Helper()
	d := in.deployment
	args := []string{"-addr", cmp.Or(strings.TrimPrefix(in.URL, "http://"), "127.0.0.1:0")}
	for name, value := range d.Flags {
		if value != "" {
			args = append(args, "-"+name+"="+value)
		}
	}
	cmd := exec.CommandContext(context.Background(), d.service.binary, slices.Concat(args, d.args, in.args)...)
	// The user's own settings for the service must not reach it.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, strings.ToUpper(d.service.name)+"_")
	}), d.Env...)
	cmd.Stdout, cmd.Stderr = &in.output, &in.output
	servers.Detach(cmd)
	seen, exited := len(in.Logs()), make(chan struct{})
	require.NoError(t, cmd.Start())
	in.cmd, in.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // ProcessState has the result
		close(exited)
	}()
	for timeout := time.After(startPatience); ; {
		select {
		case <-exited:
			return false
		case <-timeout:
			t.Fatalf("the service did not start:\n%s", in.Logs()[seen:])
		case <-time.After(10 * time.Millisecond):
		}
		if match := listening.FindStringSubmatch(in.Logs()[seen:]); match != nil {
			if in.URL == "" {
				in.URL = match[1]
			}
			return true
		}
	}
}

// Restart kills the instance if it is running, and starts it at the same address
// with the deployment's present flags.
func (in *Instance) Restart(t testing.TB) {
	t.Helper()
	if !in.TryRestart(t) {
		t.Fatalf("the service exited:\n%s", in.Logs())
	}
}

// TryRestart is [Instance.Restart] that reports whether the service came to listen.
func (in *Instance) TryRestart(t testing.TB) bool {
	t.Helper()
	in.Kill()
	return in.start(t)
}

// Running reports whether the process has yet to exit.
func (in *Instance) Running() bool {
	select {
	case <-in.exited:
		return false
	default:
		return true
	}
}

// Kill ends the process as kill -9 does.
func (in *Instance) Kill() {
	if in.cmd != nil {
		_ = in.cmd.Process.Kill() // it may have exited
		<-in.exited
		in.transport.CloseIdleConnections()
	}
}

// Stop sends SIGTERM and requires a clean exit. On Windows it skips the test.
func (in *Instance) Stop(t testing.TB) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGTERM")
	}
	in.transport.CloseIdleConnections()
	require.NoError(t, in.cmd.Process.Signal(syscall.SIGTERM))
	select {
	case <-in.exited:
	case <-time.After(patience):
		t.Fatal("the service did not stop")
	}
	require.Zero(t, in.cmd.ProcessState.ExitCode(), in.Logs())
}

// Metric returns the sum of the series with a name, such as "feed_posts_total".
// It fails the test if there is none.
func (in *Instance) Metric(t testing.TB, name string) (sum float64) {
	t.Helper()
	series := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + `(?:\{.*\})? (\S+)$`)
	matches := series.FindAllSubmatch(in.Get(t, "/metrics").Want(http.StatusOK).Body, -1)
	require.NotEmpty(t, matches, "no metric %s", name)
	for _, match := range matches {
		value, err := strconv.ParseFloat(string(match[1]), 64)
		require.NoError(t, err)
		sum += value
	}
	return sum
}

// Eventually calls done until it is true, on the test's own goroutine, and fails
// the test if that takes longer than limit.
func Eventually(t testing.TB, limit time.Duration, what string, done func() bool) {
	t.Helper()
	for end := time.Now().Add(limit); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("not within %v: %s", limit, what)
		}
	}
}
