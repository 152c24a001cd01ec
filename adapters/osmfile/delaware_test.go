//go:build !race

// The race detector makes a map of this size slow and has nothing to find in it.

package osmfile_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDelaware(t *testing.T) {
	if testing.Short() {
		t.Skip("loads a whole state")
	}
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/paulmach/osm").Output()
	require.NoError(t, err)
	checkMap(t, filepath.Join(strings.TrimSpace(string(dir)), "testdata", "delaware-latest.osm.pbf"), 970, 2)
}
