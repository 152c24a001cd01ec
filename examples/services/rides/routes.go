package main

import (
	"context"
	"io/fs"
	"net/http"
	"strconv"
	"time"

	"github.com/gathuni/gathuni/examples/services/internal/accounts"
	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/ratelimit"
	"github.com/gathuni/gathuni/tripfsm"
)

func perMinute(n int) ratelimit.Limit { return ratelimit.Limit{Count: n, Per: time.Minute} }

func (s *service) addRoutes(context.Context) error {
	a := s.app
	page, _ := fs.Sub(files, "page")
	a.ServePage(page)
	a.Route("GET /driver", func(w http.ResponseWriter, r *http.Request) error {
		a.PageHeaders(w) // the same page, which takes its role from its address
		http.ServeFileFS(w, r, page, "index.html")
		return nil
	})
	a.ServeOpenAPI(files)

	// A mobile network puts many phones behind one address.
	address, signedIn := a.Limit("address", perMinute(60_000), a.ByAddress), a.Accounts.Require
	reads, writes := a.Limit("reads", perMinute(1200), s.userKey), a.Limit("writes", perMinute(600), s.userKey)
	pings := a.Limit("pings", perMinute(1200), s.userKey)
	rider, driver := only(tripfsm.Rider), only(tripfsm.Driver)
	operator := a.Accounts.Operator(s.operatorToken)

	a.Handle("POST /v1/drivers/location", s.lean(s.postLocation), a.Admit, address, pings)
	a.Handle("GET /v1/drivers/nearby", s.lean(s.getNearby), a.Admit, address, reads)
	a.Handle("GET /v1/updates", s.lean(s.getUpdates), address, reads)

	a.Route("POST /v1/users", s.signUp, a.Limit("signups", perMinute(120), a.ByAddress))
	a.Route("GET /v1/me", s.me, address, signedIn, reads)
	a.Route("DELETE /v1/drivers/location", s.goOffline, address, signedIn, driver, writes)
	a.Route("GET /v1/drivers/offer", s.getOffer, address, signedIn, driver, reads)
	a.Route("POST /v1/quotes", s.postQuote, address, signedIn, rider, writes)
	a.Route("POST /v1/trips", s.postTrip, address, signedIn, rider, writes)
	a.Route("GET /v1/trips/{id}", s.getTrip, address, signedIn, reads)
	for action := range s.actions() {
		a.Route("POST /v1/trips/{id}/"+action.String(), s.postAction(action), address, signedIn, only(action.Role()), writes)
	}
	a.Route("GET /v1/notifications", s.getNotifications, address, signedIn, reads)
	a.Route("GET /v1/payments", s.getPayments, address, signedIn, reads)
	a.Route("GET /v1/stats", s.getStats, address, operator)
	a.Route("POST /v1/trips/{id}/abort", s.postAbort, address, operator)
	a.Route("GET /v1/map", s.mapHandler(), address)
	a.Route("GET /v1/map/road", s.getRoad, address, signedIn, reads)
	a.Route("GET /v1/map/layers", s.getLayers, address, signedIn, reads)
	a.Route("PUT /v1/demo/rain", s.setRain, address, signedIn, writes)
	a.Route("DELETE /v1/demo/rain", s.setRain, address, signedIn, writes)
	return nil
}

// lean serves a signed-in user without the timer and the copies of the request that
// other routes pay for. The stores behind it have deadlines of their own.
func (s *service) lean(h func(http.ResponseWriter, *http.Request, accounts.Account) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		user, err := s.app.Accounts.Authenticate(r)
		if err == nil {
			err = h(w, r, user)
		}
		if err != nil {
			web.Fail(w, r, err)
		}
	}
}

// userKey is the rate-limit key of a request's user.
func (s *service) userKey(r *http.Request) (string, error) {
	user, err := s.app.Accounts.Authenticate(r)
	return strconv.FormatInt(user.ID, 10), err
}

// only is middleware that lets through the signed-in users of one role.
func only(role tripfsm.Role) web.Middleware {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if err := checkRole(accounts.From(r), role); err != nil {
				web.Fail(w, r, err)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}

func checkRole(user accounts.Account, role tripfsm.Role) error {
	if roleOf(user) != role {
		return web.Errorf(http.StatusForbidden, "only a %s may do this", role)
	}
	return nil
}

func roleOf(user accounts.Account) tripfsm.Role {
	if user.Role == tripfsm.Driver.String() {
		return tripfsm.Driver
	}
	return tripfsm.Rider
}

func badRequest(format string, args ...any) error {
	return web.Errorf(http.StatusBadRequest, format, args...)
}

// badField blames one field of the request, which the message names in plain words.
func badField(field, format string, args ...any) error {
	return web.Errorf(http.StatusBadRequest, format, args...).In(field)
}
