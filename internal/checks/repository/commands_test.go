//go:build unix

package repository_test

import (
	"bufio"
	"context"
	"fmt"
	"image"
	"image/jpeg"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/testkit/servers"
)

var (
	shellBlock     = regexp.MustCompile("(?s)```(?:sh|bash|shell)\n(.*?)```")
	goRun          = regexp.MustCompile(`go run ([^\s.]\S*|\./\S+)`)
	serviceCommand = regexp.MustCompile(`(?m)^go run \./examples/(services/\w+|playground)([^#\n]*)`)
	localAddress   = regexp.MustCompile(`127\.0\.0\.1:\d+`)
)

// TestShellCommandsWork runs the shell blocks of each page in order, as a reader would.
// Three kinds of command get special treatment:
//   - A service or the playground is started on a free port, which replaces the one that the page names.
//   - A test suite or a benchmark would take minutes, so testdata/shell.sh checks its
//     arguments, and .ci/run runs it.
//   - The install steps download modules, so scripts/check-install runs them.
func TestShellCommandsWork(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"bash", "curl", "jq"} {
		if _, err := exec.LookPath(program); err != nil {
			servers.Unavailable(t, "the docs' commands need "+program)
		}
	}
	scripts := map[string]string{}
	programs := map[string]bool{}
	for name, page := range files(t, ".md") {
		for _, block := range shellBlock.FindAllStringSubmatch(page, -1) {
			if name == "README.md" && strings.HasPrefix(block[1], "go mod init") {
				continue // the install steps
			}
			scripts[name] += block[1]
			for _, run := range goRun.FindAllStringSubmatch(block[1], -1) {
				programs[run[1]] = true
			}
		}
	}
	require.NotEmpty(t, scripts)
	binaries := t.TempDir()
	goCommand(t, root, append([]string{"build", "-ldflags=-w", "-o", binaries}, slices.Sorted(maps.Keys(programs))...)...)

	for name, script := range scripts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runPage(t, script, binaries)
		})
	}
}

func runPage(t *testing.T, script, binaries string) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()

	addresses := map[string]string{} // from a service's default address to the one that it has here
	for _, command := range serviceCommand.FindAllStringSubmatch(script, -1) {
		name, args := path.Base(command[1]), strings.Fields(command[2])
		if name != "playground" { // which stores nothing
			args = append(args, "-data", t.TempDir())
		}
		binary := filepath.Join(binaries, name)
		addresses[defaultAddress(ctx, t, binary)] = startService(ctx, t, binary, args)
	}
	script = serviceCommand.ReplaceAllString(script, "")
	script = localAddress.ReplaceAllStringFunc(script, func(address string) string {
		require.Contains(t, addresses, address, "the page starts no service there")
		return addresses[address]
	})

	checkout, err := filepath.Abs(root)
	require.NoError(t, err)
	shell := exec.CommandContext(ctx, "bash", "-c", `source "$CHECKOUT/internal/checks/repository/testdata/shell.sh"`+"\n"+script)
	shell.Dir = readersFolder(t)
	shell.Env = append(os.Environ(), "CHECKOUT="+checkout, "BINARIES="+binaries)
	output, err := shell.CombinedOutput()
	assert.NoError(t, err, "%s", output)
}

// readersFolder returns a new folder with the files that the pages ask a reader to bring.
func readersFolder(t *testing.T) string {
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "README.md"), []byte("# A paste\n"), 0o644))
	photo, err := os.Create(filepath.Join(folder, "photo.jpg"))
	require.NoError(t, err)
	require.NoError(t, jpeg.Encode(photo, image.NewGray(image.Rect(0, 0, 16, 16)), nil))
	require.NoError(t, photo.Close())
	return folder
}

func defaultAddress(ctx context.Context, t *testing.T, binary string) string {
	help, err := exec.CommandContext(ctx, binary, "-h").CombinedOutput()
	require.NoError(t, err, "%s", help)
	flag := regexp.MustCompile(`-addr .*\n.*default "(.+)"`).FindSubmatch(help)
	require.NotNil(t, flag, "%s", help)
	return string(flag[1])
}

// startService runs a service until ctx ends, and returns its address.
func startService(ctx context.Context, t *testing.T, binary string, args []string) string {
	service := exec.CommandContext(ctx, binary, append(args, "-addr", "127.0.0.1:0")...)
	service.Env = []string{} // the user's own settings for the service must not reach it
	servers.Detach(service)
	var logs strings.Builder
	service.Stderr = &logs
	output, err := service.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, service.Start())
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if _, address, found := strings.Cut(lines.Text(), "listening on http://"); found {
			t.Cleanup(func() { _ = service.Wait() }) // it was killed
			return address
		}
	}
	err = service.Wait()
	require.FailNow(t, fmt.Sprintf("%s %q did not start: %v\n%s", path.Base(binary), args, err, &logs))
	return ""
}
