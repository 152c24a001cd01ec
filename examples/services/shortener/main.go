// Shortener is a URL shortener and pastebin. It starts with no setup:
//
//	go run ./examples/services/shortener
//
// See -help for the flags that put it on Postgres, Redis, Kafka and S3.
package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"time"

	"github.com/gathuni/gathuni/examples/services/internal/accounts"
	"github.com/gathuni/gathuni/examples/services/internal/app"
	"github.com/gathuni/gathuni/ratelimit"
)

//go:embed openapi.yaml page schema
var files embed.FS

// settings holds the flags that only this service has.
type settings struct {
	keys, baseURL, blocklist, operatorToken, role string
	keepClicks                                    app.Retention
	cleanupInterval                               time.Duration
}

type service struct {
	settings
	app     *app.App
	targets *targets
	store   *store
	cache   *cache
	clicks  *clicks
	pages   *template.Template
	// The rest is nil with -role redirect.
	newCode     codeMaker
	linkPager   *linkPager
	reportPager *reportPager
}

func main() {
	s := new(service)
	app.Main(app.Service{Name: "shortener", Addr: "127.0.0.1:8081", Sharded: true, Flags: s.declare, Setup: s.setup})
}

func (s *settings) declare(flags *flag.FlagSet) {
	flags.StringVar(&s.keys, "keys", "permuted", "`method` of making codes: permuted, counter, pool or hash")
	flags.StringVar(&s.baseURL, "base-url", "", "`URL` that short links start with (default: the host that each request names)")
	flags.StringVar(&s.blocklist, "blocklist", "", "`file` of hosts to refuse with their subdomains, as a plain list, a hosts file or an Adblock list")
	flags.StringVar(&s.operatorToken, "operator-token", "", "bearer `token` that may review reports and block links")
	flags.StringVar(&s.role, "role", "all", "`part` to serve: all, redirect or write")
	flags.Var(&s.keepClicks, "keep-clicks", "`age` at which clicks leave the charts, as 90d or 36h; totals stay (default: forever)")
	flags.DurationVar(&s.cleanupInterval, "cleanup-interval", time.Minute, "`time` between cleanups of expired and deleted links")
}

func (s *service) setup(ctx context.Context, a *app.App) (err error) {
	s.app = a
	switch {
	case s.role != "all" && s.role != "redirect" && s.role != "write":
		return fmt.Errorf("-role must be all, redirect or write, not %q", s.role)
	case s.cleanupInterval <= 0:
		return errors.New("-cleanup-interval must be above zero")
	case s.role == "redirect" && a.Demo:
		return errors.New("-demo writes, which -role redirect does not")
	}
	if s.targets, err = newTargets(a.Origin, a.URL, s.baseURL, s.blocklist); err != nil {
		return err
	}
	if s.store, err = openStore(ctx, a); err != nil {
		return err
	}
	if s.cache, err = newCache(ctx, a, s.store, s.targets); err != nil {
		return err
	}
	if s.clicks, err = openClicks(ctx, a); err != nil {
		return err
	}
	if s.pages, err = template.ParseFS(files, "page/gone.html", "page/paste.html", "page/operator.html"); err != nil {
		return err
	}

	page, _ := fs.Sub(files, "page")
	a.ServePage(page)
	a.ServeOpenAPI(files)
	if s.role != "write" {
		a.Handle("GET /{code}", http.HandlerFunc(s.visit))
		a.Handle("GET /{code}/{$}", http.HandlerFunc(s.visitPath))
		a.Handle("GET /{code}/{rest}", http.HandlerFunc(s.visitPath))
		a.Handle("GET /{code}/raw", http.HandlerFunc(s.raw))
		a.Handle("GET /{code}/raw/{$}", http.HandlerFunc(s.raw))
	}
	if s.role == "redirect" {
		return nil
	}
	return s.setupWrites(ctx)
}

func (s *service) setupWrites(ctx context.Context) (err error) {
	a := s.app
	if s.newCode, err = openCodes(ctx, a, s.keys); err != nil {
		return err
	}
	secret, err := a.Secret(ctx, "cursors")
	if err != nil {
		return err
	}
	if s.linkPager, err = newLinkPager(secret); err != nil {
		return err
	}
	if s.reportPager, err = newReportPager(secret); err != nil {
		return err
	}

	perMinute := func(n int) ratelimit.Limit { return ratelimit.Limit{Count: n, Per: time.Minute} }
	address, signedIn := a.Limit("address", perMinute(3000), a.ByAddress), a.Accounts.Require
	operator := a.Accounts.Operator(s.operatorToken)
	writes := a.Limit("writes", perMinute(600), accounts.Key)
	reads := a.Limit("reads", perMinute(1200), accounts.Key)
	a.Route("POST /api/v1/users", s.signUp, a.Limit("signups", perMinute(120), a.ByAddress))
	a.Route("GET /api/v1/me", s.me, address, signedIn, reads)
	a.Route("POST /api/v1/urls", s.shorten, address, signedIn, writes)
	a.Route("GET /api/v1/urls", s.list, address, signedIn, reads)
	a.Route("PATCH /api/v1/urls/{code}", s.retarget, address, signedIn, writes)
	a.Route("DELETE /api/v1/urls/{code}", s.remove, address, signedIn, writes)
	a.Route("GET /api/v1/urls/{code}/stats", s.stats, address, signedIn, reads)
	a.Route("GET /api/v1/urls/{code}/qr", s.qr, address)
	a.Upload("POST /api/v1/pastes", s.paste, accounts.Key, address, signedIn, a.Limit("pastes", perMinute(120), accounts.Key))
	a.Route("POST /api/v1/reports", s.report, a.Limit("reports", perMinute(60), a.ByAddress))
	a.Handle("GET /operator", http.HandlerFunc(s.operatorPage))
	a.Route("GET /api/v1/admin/reports", s.listReports, address, operator)
	a.Route("DELETE /api/v1/admin/reports/{code}", s.dismiss, address, operator)
	a.Route("GET /api/v1/admin/blocks", s.listBlocked, address, operator)
	a.Route("PUT /api/v1/admin/blocks/{code}", s.block, address, operator)
	a.Route("DELETE /api/v1/admin/blocks/{code}", s.unblock, address, operator)

	a.Every("clean up", s.cleanupInterval, s.cleanUp)
	a.Expire("clicks", s.keepClicks, s.clicks.buckets.PruneMinutes)
	if a.Demo {
		return s.fillDemo(ctx)
	}
	return nil
}
