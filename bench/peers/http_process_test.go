package peers

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/bench/load/loadgen"
)

// httpStart runs a server that says where it listens, until b ends or stop is called.
func httpStart(b *testing.B, cmd *exec.Cmd) (target *loadgen.Target, stop func()) {
	stdout, err := cmd.StdoutPipe()
	require.NoError(b, err)
	var log bytes.Buffer // kept out of the results
	cmd.Stderr = &log
	require.NoError(b, cmd.Start())
	stop = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	b.Cleanup(func() {
		if stop(); b.Failed() {
			b.Log(&log)
		}
	})
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(b, err)
	target, err = loadgen.NewTarget(strings.TrimSpace(strings.TrimPrefix(line, "listening on ")), nil)
	require.NoError(b, err)
	return target, stop
}

// httpStartService builds an example service and runs it, by default embedded and on an empty store.
func httpStartService(b *testing.B, name string, flags ...string) (*loadgen.Target, func()) {
	cache, err := os.UserCacheDir() // where go build finds it up to date the next time
	require.NoError(b, err)
	program := filepath.Join(cache, "gathuni-bench", name+".exe") // a name that every system will run
	build := exec.CommandContext(b.Context(), "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program, "./"+name)
	build.Dir = "../../examples/services"
	output, err := build.CombinedOutput()
	require.NoError(b, err, "%s", output)
	cmd := exec.CommandContext(b.Context(), program, append([]string{"-addr=127.0.0.1:0", "-rate-limits=false", "-data=" + b.TempDir()}, flags...)...)
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, strings.ToUpper(name)+"_") { // it could name a real server
			cmd.Env = append(cmd.Env, variable)
		}
	}
	return httpStart(b, cmd)
}

// An httpReply is an answer of a service, for the bare server to repeat.
type httpReply struct {
	Status int
	Header http.Header
	Body   []byte
}

func httpAsk(ctx context.Context, target *loadgen.Target, r loadgen.Request) (httpReply, error) {
	raw, err := target.Do(ctx, r)
	if err != nil {
		return httpReply{}, err
	}
	response, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(raw)), nil)
	if err != nil {
		return httpReply{}, err
	}
	defer response.Body.Close()
	response.Header.Del("Date")
	body, err := io.ReadAll(response.Body)
	return httpReply{response.StatusCode, response.Header, body}, err
}

const httpBareVariable = "GATHUNI_BARE_SERVER"

// httpStartBare runs this test binary again as a server that gives get to every GET,
// and reads the body of any other request and answers 204.
func httpStartBare(b *testing.B, get httpReply) *loadgen.Target {
	cmd := exec.CommandContext(b.Context(), os.Args[0], "-test.run=^TestHTTPBareServer$")
	reply, err := json.Marshal(get)
	require.NoError(b, err)
	cmd.Env = append(os.Environ(), httpBareVariable+"="+string(reply))
	_, err = cmd.StdinPipe() // which closes if this process dies
	require.NoError(b, err)
	target, _ := httpStart(b, cmd)
	return target
}

// TestHTTPBareServer is the process that httpStartBare starts. It has no router, no
// time limits and no metrics.
func TestHTTPBareServer(t *testing.T) {
	reply := os.Getenv(httpBareVariable)
	if reply == "" {
		t.Skip("only for the HTTP benchmarks to start")
	}
	var get httpReply
	require.NoError(t, json.Unmarshal([]byte(reply), &get))
	defer runtime.KeepAlive(make([]byte, 64<<20)) // the services' ballast, so that it collects as seldom
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { //nolint:errcheck // it ends with the process
		if r.Method != http.MethodGet {
			_, _ = io.Copy(io.Discard, r.Body)
			w.WriteHeader(http.StatusNoContent)
			return
		}
		header := w.Header()
		for name, values := range get.Header {
			header[name] = values
		}
		w.WriteHeader(get.Status)
		_, _ = w.Write(get.Body)
	}))
	fmt.Printf("listening on http://%s\n", listener.Addr())
	_, _ = io.Copy(io.Discard, os.Stdin)
}
