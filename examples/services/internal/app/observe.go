package app

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/gathuni/gathuni/examples/services/internal/web"
)

// A check asks one server whether it is up. The service is still ready without a
// server that is not vital, since it has a way to carry on.
type check struct {
	name  string
	vital bool
	ping  func(context.Context) error
}

// observe adds /healthz, /readyz and /metrics.
func (a *App) observe() {
	a.metrics = prometheus.NewRegistry()
	a.requests = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "http_request_duration_seconds", Help: "Time to answer a request.",
		Buckets: []float64{.001, .0025, .005, .01, .025, .1, .5, 2.5, 10},
	}, []string{"route", "status"})
	a.metrics.MustRegister(a.requests, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	a.Counter("outbox_published_total", "Events relayed from the outbox.", func() int64 { return a.relay.Stats().Published })
	a.Counter("outbox_errors_total", "Failed attempts to relay events.", func() int64 { return a.relay.Stats().Errors })

	a.Handle("GET /metrics", promhttp.HandlerFor(a.metrics, promhttp.HandlerOpts{}))
	a.Handle("GET /healthz", web.Handler(func(w http.ResponseWriter, _ *http.Request) error {
		return web.WriteJSON(w, http.StatusOK, map[string]string{"status": "ok"})
	}))
	a.Route("GET /readyz", a.ready)
}

func (a *App) ready(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	errs := make([]error, len(a.checks))
	var pings sync.WaitGroup
	for i, c := range a.checks {
		pings.Go(func() { errs[i] = c.ping(ctx) })
	}
	pings.Wait()
	states := map[string]string{}
	for i, c := range a.checks {
		switch states[c.name] = "up"; {
		case errs[i] != nil && c.vital:
			return web.Errorf(http.StatusServiceUnavailable, "%s is down", c.name)
		case errs[i] != nil:
			states[c.name] = "down"
		}
	}
	return web.WriteJSON(w, http.StatusOK, states)
}

// Counter publishes a count that only rises, as SERVICE_name.
func (a *App) Counter(name, help string, read func() int64) {
	opts := prometheus.CounterOpts{Namespace: a.service.Name, Name: name, Help: help}
	a.metrics.MustRegister(prometheus.NewCounterFunc(opts, func() float64 { return float64(read()) }))
}

// Gauge publishes a figure that rises and falls, as SERVICE_name.
func (a *App) Gauge(name, help string, read func() float64) {
	a.metrics.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Namespace: a.service.Name, Name: name, Help: help}, read))
}

// measured times a route. It looks up the histogram of each status only once.
func (a *App) measured(pattern string, next http.Handler) http.Handler {
	var byStatus [1000]atomic.Pointer[prometheus.Observer]
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start, noted := time.Now(), w.(*response)
		noted.routed = true
		next.ServeHTTP(w, r)
		status := cmp.Or(noted.status, http.StatusOK)
		if byStatus[status].Load() == nil {
			byStatus[status].Store(new(a.requests.WithLabelValues(pattern, strconv.Itoa(status))))
		}
		(*byStatus[status].Load()).Observe(time.Since(start).Seconds())
	})
}
