package servicetest_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
)

func TestAClickFollowsAnElementThatMoves(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html>
			<button id="banner" style="display: none; width: 100%; height: 80px" onclick="clicked.push(id)">Offline</button>
			<button id="wanted" onclick="clicked.push(id)">Ranked</button>
			<script>
				clicked = [];
				addEventListener("pointerdown", () => (banner.style.display = "block"));
			</script>`)
	}))
	t.Cleanup(server.Close)
	b := servicetest.Browser(t)
	b.Open(server.URL)
	b.Click("#wanted")
	require.Equal(t, []string{"wanted"}, servicetest.Eval[[]string](b, "clicked"))
}
