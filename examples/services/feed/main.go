// Feed is a photo feed with follows, likes and ranking. It starts with no setup:
//
//	go run ./examples/services/feed -demo
//
// See -help for the flags that put it on Postgres, Redis, Kafka and S3.
package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/examples/services/feed/media"
	"github.com/gathuni/gathuni/examples/services/internal/accounts"
	"github.com/gathuni/gathuni/examples/services/internal/app"
	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/internal/batch"
	"github.com/gathuni/gathuni/pagination"
	"github.com/gathuni/gathuni/ratelimit"
	"github.com/gathuni/gathuni/timeline"
)

//go:embed openapi.yaml page schema
var files embed.FS

// settings holds the flags that only this service has.
type settings struct {
	flags                       *flag.FlagSet
	celebrity                   int64
	cdn, operatorToken, role    string
	importFollows, importTokens string
	cleanupInterval, uploadTTL  time.Duration
}

type service struct {
	settings
	app     *app.App
	posts   *sqlstore.Posts
	follows *sqlstore.Follows
	feed    *timeline.Feed
	media   *media.Library
	caches  caches
	ranking *ranking

	marks      *sqlstore.Marks
	likes      *counter.Marks // reads and folds the marks
	likeWriter batch.Batcher[like]

	cursors    *pagination.Codec[position]
	userPager  *pagination.Pager[accounts.Account, int64]
	storeCalls atomic.Int64
}

func main() {
	s := new(service)
	app.Main(app.Service{Name: "feed", Addr: "127.0.0.1:8082", Flags: s.declare, Setup: s.setup})
}

func (s *settings) declare(flags *flag.FlagSet) {
	s.flags = flags
	flags.Int64Var(&s.celebrity, "celebrity-followers", 1_000_000, fmt.Sprintf("`number` of followers above which an author's posts are pulled, not pushed; -demo makes it %d", demoCelebrity))
	flags.StringVar(&s.cdn, "cdn", "", "`URL` of a CDN that serves the published images")
	flags.StringVar(&s.operatorToken, "operator-token", "", "bearer `token` that may choose sponsored posts")
	flags.StringVar(&s.role, "role", "all", "`part` to run: all, api or worker")
	flags.DurationVar(&s.cleanupInterval, "cleanup-interval", time.Minute, "`time` between cleanups of unused uploads and of deleted posts' likes")
	flags.DurationVar(&s.uploadTTL, "upload-ttl", time.Hour, "`age` at which an upload that is in no post is removed")
	flags.StringVar(&s.importFollows, "import-follows", "", "`file` of follows to load into an empty store, a follower and a followee on each line")
	flags.StringVar(&s.importTokens, "import-tokens", "", "`file` to write the imported users' names and tokens to")
}

func (s *settings) check(a *app.App) error {
	switch {
	case s.role != "all" && s.role != "api" && s.role != "worker":
		return fmt.Errorf("-role must be all, api or worker, not %q", s.role)
	case s.role != "all" && a.Redis == nil:
		return errors.New("-role api and -role worker need -redis, through which they share timelines")
	case s.celebrity < 1:
		return errors.New("-celebrity-followers must be at least 1")
	case s.cleanupInterval <= 0 || s.uploadTTL <= 0:
		return errors.New("-cleanup-interval and -upload-ttl must be above zero")
	case s.importTokens != "" && s.importFollows == "":
		return errors.New("-import-tokens needs -import-follows")
	case a.Demo && s.importFollows != "":
		return errors.New("-demo and -import-follows each fill an empty store; choose one")
	}
	return nil
}

func (s *service) setup(ctx context.Context, a *app.App) (err error) {
	s.app = a
	if err := s.check(a); err != nil {
		return err
	}
	chosen := false
	s.flags.Visit(func(f *flag.Flag) { chosen = chosen || f.Name == "celebrity-followers" })
	if a.Demo && !chosen {
		s.celebrity = demoCelebrity
	}
	steps := []func(context.Context) error{s.openFeed, s.openCaches, s.openContent, s.openRanking}
	if s.role != "api" {
		steps = append(steps, s.startWorkers)
	}
	if s.role != "worker" {
		steps = append(steps, s.openCursors, s.addRoutes)
	}
	if a.Demo {
		steps = append(steps, s.fillDemo)
	}
	if s.importFollows != "" {
		steps = append(steps, s.importGraph)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *service) openFeed(ctx context.Context) (err error) {
	a := s.app
	if s.posts, err = a.SQL.Posts(ctx); err != nil {
		return err
	}
	if s.follows, err = a.SQL.Follows(ctx); err != nil {
		return err
	}
	var cache timeline.Cache
	if a.Redis == nil {
		cache, err = timeline.NewMemoryCache(nil)
	} else {
		cache, err = a.Redis.Timelines(nil)
		cache = countedCache{cache, &s.storeCalls}
	}
	if err != nil {
		return err
	}
	s.publishMetrics()
	s.feed, err = timeline.New(countedPosts{s.posts, &s.storeCalls}, countedFollows{s.follows, &s.storeCalls}, cache,
		&timeline.Options{Threshold: s.celebrity, Recheck: recheck, MaxAge: cacheTTL, Logger: slog.Default()})
	return err
}

func (s *service) openContent(ctx context.Context) (err error) {
	a := s.app
	schema, _ := fs.Sub(files, "schema")
	if err := a.SQL.Migrate(ctx, schema, "posts"); err != nil {
		return err
	}
	if s.marks, err = a.SQL.Marks(ctx, "likes"); err != nil {
		return err
	}
	if s.likes, err = counter.NewMarks(s.marks, &counter.MarksOptions{Logger: slog.Default()}); err != nil {
		return err
	}
	s.likeWriter = batch.Batcher[like]{Send: s.writeLikes, MaxSize: likeBatch, MaxInFlight: 1, Timeout: web.Timeout}
	s.media, err = media.Open(ctx, a, media.Options{
		CDN: s.cdn, Worker: s.role != "api", API: s.role != "worker",
		CleanupInterval: s.cleanupInterval, UploadTTL: s.uploadTTL,
		Limit: a.Limit("uploads", perMinute(120), accounts.Key),
	})
	return err
}

func (s *service) startWorkers(context.Context) error {
	s.app.Go(s.likes.Run)
	s.app.Every("prune interactions", s.cleanupInterval, s.pruneInteractions)
	s.app.Every("clear deleted posts", s.cleanupInterval, s.clearDeletedPosts)
	var continuations events.Publisher = s.app.Log
	if _, forgets := s.app.Log.(events.Deliverer); forgets {
		continuations = s.app.Outbox // so that the rest of a fan-out survives a crash
	}
	fanOut, err := s.feed.Handler(continuations)
	if err != nil {
		return err
	}
	return s.app.Log.Subscribe(timeline.Topic, "fan-out", fanOut)
}

func perMinute(n int) ratelimit.Limit { return ratelimit.Limit{Count: n, Per: time.Minute} }

func (s *service) addRoutes(context.Context) error {
	a := s.app
	for _, origin := range s.media.Origins() {
		a.AllowOrigin(origin)
	}
	page, _ := fs.Sub(files, "page")
	a.ServePage(page)
	a.ServeOpenAPI(files)

	address, signedIn := a.Limit("address", perMinute(6000), a.ByAddress), a.Accounts.Require
	writes := a.Limit("writes", perMinute(600), accounts.Key)
	operator := a.Accounts.Operator(s.operatorToken)
	a.Route("POST /v1/users", s.signUp, a.Limit("signups", perMinute(120), a.ByAddress))
	a.Route("GET /v1/me", s.me, address, signedIn)
	a.Route("GET /v1/users", s.listUsers, address)
	a.Route("GET /v1/users/{name}", s.getUser, address)
	a.Route("PUT /v1/users/{name}/follow", s.follow, address, signedIn, writes)
	a.Route("DELETE /v1/users/{name}/follow", s.follow, address, signedIn, writes)
	a.Route("POST /v1/posts", s.createPost, address, signedIn, a.Limit("posts", perMinute(120), accounts.Key))
	a.Route("GET /v1/posts", s.getPosts, address)
	a.Route("GET /v1/posts/{id}", s.getPost, address)
	a.Route("DELETE /v1/posts/{id}", s.deletePost, address, signedIn, writes)
	a.Route("PUT /v1/posts/{id}/like", s.like, address, signedIn, writes)
	a.Route("DELETE /v1/posts/{id}/like", s.like, address, signedIn, writes)
	a.Route("GET /v1/feed", s.home, address)
	a.Route("GET /v1/users/{name}/posts", s.userPosts, address)
	a.Route("PUT /v1/admin/sponsored/{id}", s.sponsor, address, operator)
	a.Route("DELETE /v1/admin/sponsored/{id}", s.unsponsor, address, operator)
	return nil
}

func noContent(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}
