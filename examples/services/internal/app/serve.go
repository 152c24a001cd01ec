package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/ratelimit"
)

// Route serves pattern with h, behind [App.Admit] and the given middleware, outermost first.
func (a *App) Route(pattern string, h web.Handler, middleware ...web.Middleware) {
	a.Handle(pattern, h, append([]web.Middleware{a.Admit}, middleware...)...)
}

// Handle is [App.Route] for a plain handler, with no time limit and no cap on requests
// in flight: a stream, a download, or an answer that costs no more than a refusal.
func (a *App) Handle(pattern string, h http.Handler, middleware ...web.Middleware) {
	for _, wrap := range slices.Backward(middleware) {
		h = wrap(h)
	}
	a.mux.Handle(pattern, a.measured(pattern, h))
}

// Limit returns middleware that gives each key a budget, shared through Redis if
// there is one. While Redis is down each instance keeps budgets of its own.
func (a *App) Limit(name string, limit ratelimit.Limit, key ratelimit.KeyFunc) web.Middleware {
	unlimited := func(next http.Handler) http.Handler { return next }
	if !a.RateLimits {
		return unlimited
	}
	middleware, err := a.newLimit(name, limit, key)
	if err != nil {
		a.setupErr = errors.Join(a.setupErr, err)
		return unlimited
	}
	return middleware
}

func (a *App) newLimit(name string, limit ratelimit.Limit, key ratelimit.KeyFunc) (_ web.Middleware, err error) {
	options := &ratelimit.Options{Name: name, Outage: ratelimit.FailLocal, Timeout: 250 * time.Millisecond, Logger: slog.Default()}
	if a.Redis != nil {
		if options.Store, err = a.Redis.Limits(nil); err != nil {
			return nil, err
		}
	}
	limiter, err := ratelimit.New(limit, options)
	if err != nil {
		return nil, err
	}
	return ratelimit.NewMiddleware(limiter, &ratelimit.MiddlewareOptions{
		Key: key,
		Refuse: func(w http.ResponseWriter, r *http.Request, refusal ratelimit.Refusal) {
			if refusal.Status == http.StatusTooManyRequests {
				refusal.Err = web.Errorf(refusal.Status, "that was too many requests in a short time")
			}
			web.Fail(w, r, refusal.Err)
		},
	})
}

// Every adds a worker that runs job at the start and then after each interval. It
// logs a failure and tries again next time.
func (a *App) Every(name string, interval time.Duration, job func(context.Context) error) {
	a.Go(func(ctx context.Context) error {
		for {
			if err := job(ctx); errors.Is(err, errCompany) {
				return err
			} else if err != nil && ctx.Err() == nil {
				slog.WarnContext(ctx, "job failed", "job", name, "error", err)
			}
			select {
			case <-time.After(interval):
			case <-ctx.Done():
				return nil
			}
		}
	})
}

// serve runs until ctx ends or a part fails. The parts then stop in the order in
// which work flows through them, so that each can hand on what it holds.
func (a *App) serve(ctx context.Context, listener net.Listener) error {
	ctx, fail := context.WithCancel(ctx)
	defer fail()
	start := func(parts ...func(context.Context) error) (stop func() error) {
		life, cancel := context.WithCancel(context.WithoutCancel(ctx))
		var running errgroup.Group
		for _, part := range parts {
			running.Go(func() error {
				err := part(life)
				if err != nil {
					fail()
				}
				return err
			})
		}
		return func() error { cancel(); return running.Wait() }
	}
	stopLog, stopRelay, stopWorkers := start(a.Log.Run), start(a.runRelay), start(a.workers...)
	stopServer := start(func(ctx context.Context) error { return a.serveHTTP(ctx, listener) })
	fmt.Println("listening on", a.URL)

	<-ctx.Done()
	slog.Info("stopping")
	close(a.stopping)
	return errors.Join(stopServer(), stopWorkers(), stopRelay(), stopLog())
}

func (a *App) newServer() *http.Server {
	return &http.Server{
		Handler:           http.HandlerFunc(a.route),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 32 << 10,
	}
}

func (a *App) serveHTTP(ctx context.Context, listener net.Listener) error {
	server := a.newServer()
	listener, err := a.capConnections(listener)
	if err != nil {
		return err
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), web.Timeout)
	defer cancel()
	if server.Shutdown(drain) != nil {
		return server.Close()
	}
	return nil
}
