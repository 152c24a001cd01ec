//go:build linux || darwin

package blob_test

import (
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/blob"
	"github.com/gathuni/gathuni/internal/testkit/faultrun"
)

// TestFolderOnAFullDisk runs in a child, as the limit on file size holds for a whole process.
func TestFolderOnAFullDisk(t *testing.T) {
	const inChild = "GATHUNI_FULL_DISK"
	if os.Getenv(inChild) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
		child.Env = append(os.Environ(), inChild+"=1")
		output, err := child.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return
	}

	dir, rng := t.TempDir(), rand.New(rand.NewPCG(faultrun.Seed(t), 0))
	folder, err := blob.OpenFolder(dir)
	require.NoError(t, err)
	acknowledged := map[string]string{}
	put := func(key string, size int) error {
		text := strings.Repeat(string(rune('a'+rng.IntN(26))), size)
		_, err := folder.Put(t.Context(), key, strings.NewReader(text), blob.Headers{})
		if err == nil {
			acknowledged[key] = text
		}
		return err
	}
	for round := range faultrun.Length(8, 100) {
		key, size := "pastes/"+strconv.Itoa(round), 1+rng.IntN(100_000)
		require.NoError(t, put(key, size))
		for _, key := range []string{key, key + "-new"} {
			err := faultrun.UntilDiskFull(t, rng.Int64N(int64(size)), func() error { return put(key, size) })
			require.ErrorIs(t, err, syscall.EFBIG)
		}
	}
	require.NoError(t, put("pastes/last", 100_000), "space is back")

	require.Equal(t, acknowledged, readPastes(t, folder), "a refused object is absent, and replaces nothing")
	unfinished, err := os.ReadDir(filepath.Join(dir, ".unfinished"))
	require.NoError(t, err)
	require.Empty(t, unfinished, "a refused object takes no space")
}

func readPastes(t *testing.T, folder blob.Store) map[string]string {
	stored := map[string]string{}
	for info, err := range folder.List(t.Context(), "pastes") {
		require.NoError(t, err)
		r, _, err := folder.Open(t.Context(), info.Key)
		require.NoError(t, err)
		text, err := io.ReadAll(r)
		require.NoError(t, err)
		require.NoError(t, r.Close())
		stored[info.Key] = string(text)
	}
	return stored
}
