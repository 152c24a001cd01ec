// Package released gives tests the data that each release wrote.
// scripts/write-fixtures makes that data.
package released

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

// Data is the folder of one release's fixtures.
type Data string

// Each runs test as a parallel subtest for every release.
func Each(t *testing.T, test func(t *testing.T, data Data)) {
	_, thisFile, _, _ := runtime.Caller(0)
	folder := filepath.Join(filepath.Dir(thisFile), "../../checks/upgrade/testdata/releases")
	releases, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.NotEmpty(t, releases)
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) {
			t.Parallel()
			test(t, Data(filepath.Join(folder, release.Name())))
		})
	}
}

// Facts decodes NAME.json, in which the release noted the keys, ids and times that it chose.
func Facts[T any](t *testing.T, data Data, name string) (facts T) {
	text, err := os.ReadFile(filepath.Join(string(data), name+".json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &facts))
	return facts
}

// Unpack extracts NAME.tar.gz into a temporary folder, and returns the folder.
func (d Data) Unpack(t *testing.T, name string) string {
	folder := t.TempDir()
	archive := filepath.Join(string(d), name+".tar.gz")
	output, err := exec.CommandContext(t.Context(), "tar", "-xzf", archive, "-C", folder).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return folder
}
