package blob_test

import (
	"bytes"
	"crypto/rand"
	"io"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/blob"
	"github.com/gathuni/gathuni/internal/testkit/bounds"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

func TestStore(t *testing.T) {
	t.Run("folder", func(t *testing.T) {
		store, err := blob.OpenFolder(t.TempDir())
		require.NoError(t, err)
		testStore(t, store)
	})
	t.Run("S3", func(t *testing.T) {
		store, err := blob.OpenS3(t.Context(), servers.S3(t))
		require.NoError(t, err)
		testStore(t, store)
	})
}

func testStore(t *testing.T, store blob.Store) {
	ctx := t.Context()
	list := func(folder string) map[string]int64 {
		sizes := map[string]int64{}
		for info, err := range store.List(ctx, folder) {
			require.NoError(t, err)
			sizes[info.Key] = info.Size
		}
		return sizes
	}
	longest := strings.Repeat("k", 255) + "/k/" + strings.Repeat("k", blob.MaxKeyBytes-258)
	bounds.Try(t, "MaxKeyBytes", blob.ErrInvalid, func(key string) error {
		return bounds.Err(store.Put(ctx, key, strings.NewReader("x"), blob.Headers{}))
	}, longest, longest+"k", strings.Repeat("k/", 8<<20)+"k")

	const key = "pastes/a/b.txt"
	for _, size := range []int64{0, 100, 5 << 20, 5<<20 + 1} {
		want := make([]byte, size)
		rand.Read(want)
		n, err := store.Put(ctx, key, io.MultiReader(bytes.NewReader(want)), blob.Headers{})
		require.NoError(t, err)
		require.Equal(t, size, n)

		cut := io.MultiReader(bytes.NewReader(make([]byte, size)), iotest.ErrReader(io.ErrUnexpectedEOF))
		_, err = store.Put(ctx, key, cut, blob.Headers{})
		require.ErrorIs(t, err, io.ErrUnexpectedEOF)

		object, info, err := store.Open(ctx, key)
		require.NoError(t, err)
		require.Equal(t, size, info.Size)
		got, err := io.ReadAll(object)
		require.NoError(t, err)
		require.NoError(t, object.Close())
		require.True(t, bytes.Equal(want, got), "a failed Put leaves the old object")
		require.Equal(t, map[string]int64{key: size}, list("pastes"))
	}
	require.Empty(t, list("paste"))
	_, _, err := store.Open(ctx, "pastes/a")
	require.ErrorIs(t, err, blob.ErrNotFound)

	for range 2 {
		require.NoError(t, store.Delete(ctx, key))
	}
	_, _, err = store.Open(ctx, key)
	require.ErrorIs(t, err, blob.ErrNotFound)
	require.Empty(t, list("pastes"))

	for _, bad := range []string{"", "/a", "a/", "a//b", "a/../b", "A", `a\b`, "a.", strings.Repeat("a/", 256) + "a"} {
		_, err := store.Put(ctx, bad, strings.NewReader("x"), blob.Headers{})
		require.ErrorIs(t, err, blob.ErrInvalid, bad)
	}
}

func TestS3ErrorsHideTheSecret(t *testing.T) {
	server, err := url.Parse(servers.S3(t))
	require.NoError(t, err)
	for _, form := range []string{"http://k:hush@HOST", "ftp://k:hush@HOST/b", "http://k:hush/x@HOST/b", "http://k:hush%@HOST/b", "http://k:hush@HOST/bucket"} {
		_, err := blob.OpenS3(t.Context(), strings.Replace(form, "HOST", server.Host, 1))
		require.Error(t, err, form)
		require.NotContains(t, err.Error(), "hush")
	}
}
