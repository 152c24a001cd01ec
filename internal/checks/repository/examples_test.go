package repository_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// goCommand runs the go command in dir, and returns what it prints.
func goCommand(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = dir
	var problems strings.Builder
	cmd.Stderr = &problems
	output, err := cmd.Output()
	require.NoError(t, err, "go %s\n%s", strings.Join(args, " "), &problems)
	return string(output)
}

// TestEachExampleCompilesByItself copies each file of runnable examples into a package of
// its own in another module. There it can use no other test file and nothing internal.
func TestEachExampleCompilesByItself(t *testing.T) {
	t.Parallel()
	outside, copied := t.TempDir(), 0
	for name, source := range files(t, ".go") {
		// Under examples/, an Example only checks what a whole program prints.
		if !strings.Contains(source, "\nfunc Example") || under(name, "examples") {
			continue
		}
		folder := filepath.Join(outside, strings.TrimSuffix(name, ".go"))
		require.NoError(t, os.MkdirAll(folder, 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(folder, "example.go"), []byte(source), 0o644))
		copied++
	}
	require.Positive(t, copied)

	// A workspace with the repository's modules needs no download, and no dependency is compiled again.
	modules := strings.Split(strings.TrimSpace(goCommand(t, root, "list", "-m", "-f", "{{.Dir}}")), "\n")
	goCommand(t, outside, "mod", "init", "example.com/newcomer")
	goCommand(t, outside, append([]string{"work", "init", "."}, modules...)...)
	goCommand(t, outside, "build", "./...")
}
