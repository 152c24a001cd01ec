package main_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
)

const (
	reports = "/api/v1/admin/reports"
	blocks  = "/api/v1/admin/blocks/"
)

func testReports(t *testing.T, d *deployment) {
	user, operator := newUser(t, d), d.At(0).As(operatorToken)
	open := func() map[string]string {
		reasons := map[string]string{}
		page := operator.Get(t, reports).Want(http.StatusOK)
		for _, report := range servicetest.Decode[struct {
			Reports []struct{ Code, Reason string }
		}](page).Reports {
			reasons[report.Code] = report.Reason
		}
		return reasons
	}
	bad, fine := shorten(t, user, target), shorten(t, user, target)
	for _, code := range []string{bad, bad, fine} {
		d.At(1).Post(t, "/api/v1/reports", object{"code": code, "reason": "প্রতারণা"}).Want(http.StatusAccepted)
	}
	d.At(1).Post(t, "/api/v1/reports", object{"code": "no-such", "reason": "spam"}).Want(http.StatusNotFound)
	d.At(1).Post(t, "/api/v1/reports", object{"code": bad, "reason": "\x00"}).Want(http.StatusBadRequest)
	assert.Equal(t, map[string]string{bad: "প্রতারণা", fine: "প্রতারণা"}, open())

	operator.Do(t, http.MethodPut, blocks+bad, nil).Want(http.StatusNoContent)
	operator.Do(t, http.MethodDelete, reports+"/"+fine, nil).Want(http.StatusNoContent)
	assert.Empty(t, open())
	user.Do(t, http.MethodPatch, urls+"/"+bad, object{"long_url": target + "/2"}) // must not lift the block
	becomes(t, d, "/"+bad, http.StatusGone)
	location(t, d.At(1), fine)

	blocked := func() []struct{ Code string } {
		return servicetest.Decode[struct{ URLs []struct{ Code string } }](operator.Get(t, "/api/v1/admin/blocks").Want(http.StatusOK)).URLs
	}
	assert.Equal(t, []struct{ Code string }{{bad}}, blocked())
	operator.Do(t, http.MethodDelete, blocks+bad, nil).Want(http.StatusNoContent)
	location(t, d.At(0), bad)
	assert.Empty(t, blocked())
}

type complaint struct {
	Reason  string
	LongURL string `json:"long_url"`
}

type openReport struct {
	LongURL    string `json:"long_url"`
	Count      int
	Complaints []complaint
}

func openReports(t *testing.T, in *servicetest.Instance) []openReport {
	t.Helper()
	return servicetest.Decode[struct{ Reports []openReport }](in.As(operatorToken).Get(t, reports).Want(http.StatusOK)).Reports
}

func testComplaints(t *testing.T, d *deployment) {
	user := newUser(t, d)
	code := shorten(t, user, target+"/fine")
	complain := func(reason string) {
		d.At(1).Post(t, "/api/v1/reports", object{"code": code, "reason": reason}).Want(http.StatusAccepted)
	}
	retarget := func(longURL string) {
		user.Do(t, http.MethodPatch, urls+"/"+code, object{"long_url": longURL}).Want(http.StatusOK)
	}
	dismiss := func() {
		d.At(0).As(operatorToken).Do(t, http.MethodDelete, reports+"/"+code, nil).Want(http.StatusNoContent)
	}
	together(t, 25, func(int) { complain("noise") })
	retarget(target + "/scam")
	complain("asks for my PIN")
	complain("প্রতারণা")
	retarget(target + "/fine")
	kept := append([]complaint{{"প্রতারণা", target + "/scam"}, {"asks for my PIN", target + "/scam"}}, slices.Repeat([]complaint{{"noise", target + "/fine"}}, 20)...)
	assert.Equal(t, []openReport{{target + "/fine", 27, kept}}, openReports(t, d.At(0)))

	dismiss()
	complain("again")
	assert.Equal(t, []openReport{{target + "/fine", 1, []complaint{{"again", target + "/fine"}}}}, openReports(t, d.At(0)))
	dismiss()
}

func testRefusedReports(t *testing.T, d *deployment) {
	user := newUser(t, d)
	live, dead := shorten(t, user, target), shorten(t, user, target)
	user.Do(t, http.MethodDelete, urls+"/"+dead, nil).Want(http.StatusNoContent)
	complain := func(code string) int {
		return d.At(0).Post(t, "/api/v1/reports", object{"code": code, "reason": "spam"}).Status
	}
	assert.Equal(t, http.StatusGone, complain(dead))
	for _, foreign := range []string{"https://other.example/" + live, "other.example/" + live, "ftp://short.example/" + live} {
		assert.Equal(t, http.StatusBadRequest, complain(foreign), foreign)
	}
	assert.Empty(t, openReports(t, d.At(0)))

	spellings := []string{live, " /" + live, baseURL + "/" + live + "?from=sms", "short.example/" + live + "/raw", d.At(0).URL + "/" + live + "।"}
	for _, own := range spellings {
		assert.Equal(t, http.StatusAccepted, complain(own), own)
	}
	assert.Equal(t, len(spellings), openReports(t, d.At(0))[0].Count)
	d.At(0).As(operatorToken).Do(t, http.MethodDelete, reports+"/"+live, nil).Want(http.StatusNoContent)
}

func testTokens(t *testing.T, d *deployment) {
	owner, other, unknown := newToken(t, d.At(0).Client), newToken(t, d.At(0).Client), "token-that-nobody-has"
	code := shorten(t, d.At(0).As(owner), target)
	for route, forbidden := range map[string]bool{
		"POST " + urls: false, "GET " + urls: false, "POST " + pastes: false,
		"PATCH " + urls + "/" + code: true, "DELETE " + urls + "/" + code: true, "GET " + urls + "/" + code + "/stats": true,
		"GET " + reports: true, "DELETE " + reports + "/" + code: true, "PUT " + blocks + code: true, "DELETE " + blocks + code: true,
	} {
		method, path, _ := strings.Cut(route, " ")
		body := object{"long_url": target + "/stolen"}
		d.At(1).Do(t, method, path, body).Want(http.StatusUnauthorized)
		assert.Contains(t, []int{http.StatusUnauthorized, http.StatusForbidden}, d.At(1).As(unknown).Do(t, method, path, body).Status, route)
		if forbidden {
			d.At(1).As(other).Do(t, method, path, body).Want(http.StatusForbidden)
		}
	}
	assert.Equal(t, target, location(t, d.At(1), code))

	var stored int
	require.NoError(t, d.DB(t).QueryRowContext(t.Context(), `SELECT count(*) FROM accounts WHERE token_hash = $1`, owner).Scan(&stored))
	assert.Zero(t, stored)
	for _, token := range []string{owner, other, unknown, operatorToken} {
		assert.NotContains(t, d.Logs(), token)
	}
}

func TestNoOperatorWithoutTheFlag(t *testing.T) {
	in := servicetest.Embedded(t).Start()
	in.Get(t, reports).Want(http.StatusForbidden)
	in.As("").Get(t, reports).Want(http.StatusForbidden)
}

func TestRateLimits(t *testing.T) {
	servicetest.Deployments(t, func(t *testing.T, d *deployment) {
		exhaust := func(send func(i int) *servicetest.Response) (admitted int) {
			t.Helper()
			for ; send(admitted).Status != http.StatusTooManyRequests; admitted++ {
				require.Less(t, admitted, 2000, "never limited")
			}
			return admitted
		}
		from := func(i int, address string) client { return d.At(i).With("X-Forwarded-For", address) }
		greedy, modest := newToken(t, d.At(0).Client), newToken(t, d.At(0).Client)
		exhaust(func(i int) *servicetest.Response {
			return from(i, fmt.Sprintf("10.0.%d.%d", i/256, i%256)).As(greedy).Post(t, urls, object{"long_url": target})
		})
		code := shorten(t, d.At(1).As(modest), target)

		for path, body := range map[string]func(int) object{
			"/api/v1/users":   func(i int) object { return object{"email": fmt.Sprint(i, "@example.com")} },
			"/api/v1/reports": func(int) object { return object{"code": code, "reason": "spam"} },
		} {
			first := exhaust(func(i int) *servicetest.Response { return from(0, "192.0.2.1").Post(t, path, body(i)) })
			second := exhaust(func(i int) *servicetest.Response { return from(1, "192.0.2.1").Post(t, path, body(i)) })
			assert.Less(t, second, first/2, "the instances share one budget")
			assert.Less(t, from(1, "192.0.2.2").Post(t, path, body(-2)).Status, 300)
		}
		location(t, d.At(0), code)
	}, "-rate-limits=true", "-trusted-proxies", "127.0.0.1/32")
}
