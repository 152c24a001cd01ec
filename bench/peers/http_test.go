package peers

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/bench/load/loadgen"
)

// These benchmarks load the real services, each in its own process, over 64 loopback
// connections from this one. A round lasts a fixed time, whatever -benchtime says, so
// that it takes in the services' background work; ns/op is still for one request.
const (
	httpLinks   = 5000
	httpReaders = 5000
	httpDrivers = 5000
)

// httpScaled shrinks a size or a time under -short.
func httpScaled[T ~int | ~int64](full T) T {
	if testing.Short() {
		return full / 25
	}
	return full
}

// An httpService is a seeded, running service.
type httpService struct {
	target *loadgen.Target
	stop   func()
	script loadgen.Script
	// sample is a GET of the script. check is told how many answers there have been.
	sample loadgen.Request
	check  func(b *testing.B, answered int64)
}

func httpDecode[T any](b *testing.B, target *loadgen.Target, r loadgen.Request) (v T) {
	reply, err := httpAsk(b.Context(), target, r)
	require.NoError(b, err)
	require.NoError(b, json.Unmarshal(reply.Body, &v))
	return v
}

func httpShortener(b *testing.B) (s httpService) {
	s.target, s.stop = httpStartService(b, "shortener")
	links, err := loadgen.Shortener(b.Context(), s.target, &loadgen.SeedOptions{Size: httpScaled(httpLinks)})
	require.NoError(b, err)
	clicks := func(b *testing.B) (total int64) {
		for cursor, more := "", true; more; more = cursor != "" {
			page := httpDecode[struct {
				URLs []struct {
					Clicks int64 `json:"total_clicks"`
				}
				Next string `json:"next_cursor"`
			}](b, s.target, s.target.Request(http.MethodGet, "/api/v1/urls?limit=100&cursor="+cursor, links.Token, "", http.StatusOK))
			for _, link := range page.URLs {
				total += link.Clicks
			}
			cursor = page.Next
		}
		return total
	}
	s.script, s.sample = links.Script, links.Script[0]
	s.check = func(b *testing.B, answered int64) {
		for end := time.Now().Add(15 * time.Second); clicks(b) < answered && time.Now().Before(end); {
			time.Sleep(250 * time.Millisecond)
		}
		require.Equal(b, answered, clicks(b), "clicks counted")
	}
	return s
}

func httpFeed(b *testing.B) (s httpService) {
	graph, err := loadgen.FeedFollows(httpScaled(httpReaders))
	require.NoError(b, err)
	var tokens []string
	s.target, tokens, s.stop = feedStart(b, graph)
	s.script, err = loadgen.Feed(b.Context(), s.target, &loadgen.SeedOptions{Tokens: tokens})
	require.NoError(b, err)
	s.sample = s.script[0]
	s.check = func(b *testing.B, _ int64) {
		for _, r := range s.script[:200] {
			page := httpDecode[struct{ Posts []struct{ Caption string } }](b, s.target, r)
			require.Len(b, page.Posts, 20)
			require.Contains(b, page.Posts[19].Caption, "Generated post")
		}
	}
	return s
}

func httpRides(b *testing.B) (s httpService) {
	s.target, s.stop = httpStartService(b, "rides")
	var err error
	s.script, err = loadgen.Rides(b.Context(), s.target, &loadgen.SeedOptions{Size: httpScaled(httpDrivers)})
	require.NoError(b, err)
	s.sample = s.script[1]
	s.check = func(b *testing.B, _ int64) {
		found := httpDecode[struct{ Drivers []struct{ Meters float64 } }](b, s.target, s.sample)
		if !testing.Short() { // a small fleet leaves some places with fewer
			require.Len(b, found.Drivers, 10)
		}
	}
	return s
}

func BenchmarkRedirects(b *testing.B)      { httpCompare(b, httpShortener(b)) }
func BenchmarkFeedPages(b *testing.B)      { httpCompare(b, httpFeed(b)) }
func BenchmarkPingsAndNearby(b *testing.B) { httpCompare(b, httpRides(b)) }

func httpCompare(b *testing.B, s httpService) {
	reply, err := httpAsk(b.Context(), s.target, s.sample)
	require.NoError(b, err)
	answered := int64(1)
	b.Run("impl=gathuni", func(b *testing.B) { answered += httpFlatOut(b, s.target, s.script, 2*time.Second) })
	s.check(b, answered)
	s.stop() // its background work must not slow the other side

	bare := httpStartBare(b, reply)
	repeated, err := httpAsk(b.Context(), bare, s.sample)
	require.NoError(b, err)
	require.Equal(b, reply, repeated)
	httpRun(b, bare, s.script, 0, 300*time.Millisecond) // to warm it, as seeding did the service
	b.Run("impl=bare", func(b *testing.B) { httpFlatOut(b, bare, s.script, time.Second) })
}

func httpRun(b *testing.B, target *loadgen.Target, script loadgen.Script, rate int, d time.Duration) loadgen.Result {
	result, err := loadgen.Run(b.Context(), target, script, &loadgen.Options{Rate: rate, Duration: httpScaled(d)})
	require.NoError(b, err)
	return result
}

func httpFlatOut(b *testing.B, target *loadgen.Target, script loadgen.Script, round time.Duration) int64 {
	var total loadgen.Result
	for b.Loop() {
		result := httpRun(b, target, script, 0, round)
		total.Answered += result.Answered
		total.Elapsed += result.Elapsed
	}
	b.ReportMetric(1e9/total.Rate(), "ns/op")
	b.ReportMetric(total.Rate(), "req/s")
	return total.Answered
}

// BenchmarkPeak finds the highest scheduled rate that one instance holds for a second
// with a p99 of 10 ms, by halving the range below its flat-out rate four times. It
// reports 0 if none held.
func BenchmarkPeak(b *testing.B) {
	for _, service := range []struct {
		name  string
		peak  float64
		start func(*testing.B) httpService
	}{
		{"shortener", loadgen.PeakRedirects, httpShortener},
		{"feed", loadgen.PeakFeedLoads, httpFeed},
		{"rides", loadgen.PeakPings + loadgen.PeakSearches, httpRides},
	} {
		parent := b // owns the service, so that every -count shares it
		var s httpService
		b.Run("service="+service.name, func(b *testing.B) {
			if s.target == nil {
				s = service.start(parent)
			}
			var held int
			var p99 time.Duration
			for b.Loop() {
				held, p99 = httpSearch(b, s)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(held), "req/s")
			b.ReportMetric(100*float64(held)/service.peak, "%-of-peak")
			b.ReportMetric(1000*p99.Seconds(), "p99-ms")
		})
		if s.stop != nil {
			s.stop()
		}
	}
}

func httpSearch(b *testing.B, s httpService) (held int, p99 time.Duration) {
	failed := int(httpRun(b, s.target, s.script, 0, 300*time.Millisecond).Rate())
	for range 4 {
		rate := (held+failed)/2 + 1
		if result := httpRun(b, s.target, s.script, rate, time.Second); result.P99 <= 10*time.Millisecond && result.Unsent == 0 {
			held, p99 = rate, result.P99
		} else {
			failed = rate
		}
	}
	return held, p99
}
