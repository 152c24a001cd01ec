package main_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/internal/testkit/released"
)

func TestReleasedDataFolder(t *testing.T) {
	t.Parallel()
	released.Each(t, func(t *testing.T, data released.Data) {
		old := released.Facts[map[string]string](t, data, "shortener")
		d := servicetest.Embedded(t)
		d.Flags["data"] = data.Unpack(t, "shortener")
		// The release stored a report like this.
		_, err := d.DB(t).ExecContext(t.Context(), `INSERT INTO reports (code, id, count, reason, reported_at) VALUES ('hack26', 1, 2, 'স্প্যাম', 1)`)
		require.NoError(t, err)
		in := d.Start("-operator-token", operatorToken)
		owner := in.As(old["token"])

		stats := owner.Get(t, "/api/v1/urls/"+old["link"]+"/stats").Want(http.StatusOK)
		assert.EqualValues(t, 3, servicetest.Decode[servicetest.JSON](stats)["total_clicks"])
		for code, want := range map[string]string{old["link"]: "https://example.com/link", "hack26": "https://example.com/alias"} {
			assert.Equal(t, want, in.Get(t, "/"+code).Want(http.StatusFound).Header.Get("Location"))
		}
		in.Get(t, "/"+old["deleted"]).Want(http.StatusGone)
		assert.Equal(t, "গাঁথুনি\n", string(in.Get(t, "/"+old["paste"]+"/raw").Want(http.StatusOK).Body))

		in.Post(t, "/api/v1/reports", object{"code": "hack26", "reason": "still"}).Want(http.StatusAccepted)
		complaints := []complaint{{"still", "https://example.com/alias"}, {"স্প্যাম", ""}}
		assert.Equal(t, []openReport{{"https://example.com/alias", 3, complaints}}, openReports(t, in))

		owner.Post(t, "/api/v1/urls", servicetest.JSON{"long_url": "https://example.com/", "custom_alias": "hack26"}).Want(http.StatusConflict)
		for range 5 {
			code := owner.Post(t, "/api/v1/urls", servicetest.JSON{"long_url": "https://example.com/"}).Want(http.StatusCreated).Field("code")
			assert.NotContains(t, []string{old["link"], old["deleted"], old["paste"]}, code)
		}
	})
}
