package keys_test

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// A test that needs processes runs itself again in each, and finds its
// arguments in this variable.
const childVariable = "GATHUNI_FAULTS_CHILD"

// childArgs returns what spawn was given, or nil in the parent.
func childArgs() []string {
	if args := os.Getenv(childVariable); args != "" {
		return strings.Split(args, "\n")
	}
	return nil
}

// A child is another process that runs the current top-level test.
type child struct {
	cmd *exec.Cmd
	// wait returns once the process has ended and all that it printed has been heard.
	wait func() error
}

// spawn starts a child, and passes each line that it prints to hear.
func spawn(t *testing.T, hear func(line string), args ...string) *child {
	t.Helper()
	name, _, _ := strings.Cut(t.Name(), "/")
	cmd := exec.Command(sure(os.Executable())(t), "-test.v", "-test.timeout=5m", "-test.run=^"+name+"$")
	cmd.Env = append(os.Environ(), childVariable+"="+strings.Join(args, "\n"))
	out := sure(cmd.StdoutPipe())(t)
	cmd.Stderr = cmd.Stdout
	servers.Detach(cmd)
	require.NoError(t, cmd.Start())
	var reader sync.WaitGroup
	reader.Go(func() {
		for lines := bufio.NewScanner(out); lines.Scan(); {
			hear(lines.Text())
		}
	})
	c := &child{cmd, sync.OnceValue(func() error { reader.Wait(); return cmd.Wait() })}
	t.Cleanup(c.kill)
	return c
}

// kill is kill -9. It does nothing to a child that has ended.
func (c *child) kill() {
	_ = c.cmd.Process.Kill()
	_ = c.wait()
}
