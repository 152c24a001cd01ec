package blob_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/blob"
	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

func TestUploads(t *testing.T) {
	t.Run("folder", func(t *testing.T) {
		store, err := blob.OpenFolder(t.TempDir())
		require.NoError(t, err)
		testUploads(t, store)
	})
	t.Run("S3", func(t *testing.T) {
		store, err := blob.OpenS3(t.Context(), servers.S3(t))
		require.NoError(t, err)
		testUploads(t, store)
	})
}

func testUploads(t *testing.T, store blob.Store) {
	ctx, uploads := t.Context(), blob.NewUploads(store, "/up/", []byte("secret"))
	server := httptest.NewServer(web.Handler(uploads.Receive))
	defer server.Close()
	sign := func(while time.Duration) string {
		target, err := uploads.URL(ctx, "in/one", 5, while)
		require.NoError(t, err)
		if target.IsAbs() {
			return target.String()
		}
		return server.URL + target.String()
	}
	put := func(target string, body io.Reader) int {
		request, err := http.NewRequestWithContext(ctx, http.MethodPut, target, body)
		require.NoError(t, err)
		answer, err := server.Client().Do(request)
		require.NoError(t, err)
		defer answer.Body.Close()
		return answer.StatusCode
	}
	target, brief := sign(time.Minute), sign(time.Second)
	require.Equal(t, 403, put(target, strings.NewReader("1234")))
	require.Equal(t, 403, put(target, strings.NewReader("123456")))
	require.GreaterOrEqual(t, put(target, io.MultiReader(strings.NewReader("123456"))), 400, "no stated length")
	require.Equal(t, 403, put(strings.Replace(target, "in/one", "in/two", 1), strings.NewReader("12345")))
	require.Equal(t, 403, put(strings.Replace(target, "size=5", "size=6", 1), strings.NewReader("123456")))
	time.Sleep(2 * time.Second)
	require.Equal(t, 403, put(brief, strings.NewReader("12345")))
	for info := range store.List(ctx, "in") {
		t.Fatalf("a refused upload stored %v", info)
	}

	require.Equal(t, 200, put(target, strings.NewReader("12345")))
	object, _, err := store.Open(ctx, "in/one")
	require.NoError(t, err)
	got, err := io.ReadAll(object)
	require.NoError(t, err)
	require.NoError(t, object.Close())
	require.Equal(t, "12345", string(got))
	require.NoError(t, store.Delete(ctx, "in/one"))
}
