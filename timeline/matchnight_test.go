package timeline_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/timeline"
)

// The cast of a match night. Fans have the ids from 1, the ordinary authors
// come next, and the star is last.
const (
	nightFans    = 2_000_000
	nightCircle  = 200 // followers of an ordinary author
	nightAuthors = nightFans / nightCircle
	nightStar    = nightFans + nightAuthors + 1
)

// The traffic of a match night, which is the same for every design.
const (
	nightLength    = 2 * time.Second
	nightStarAfter = nightLength / 4
	nightPostEvery = 2 * time.Millisecond
	nightReadEvery = time.Millisecond
)

// BenchmarkMatchNight has an author with 2,000,000 active followers post once,
// amid two seconds of ordinary traffic: 500 posts and 1,000 page reads a second.
// One worker serves the log, as it would one partition.
//
//   - fifo pushes every post, and finishes each fan-out before the next begins.
//   - push-only pushes every post through [timeline.Feed.Handler], a batch at a time.
//   - hybrid is the default feed, in which readers pull the star's post.
//
// Lag runs from when an ordinary post is written until its last follower has
// it, and star-ms is the same for the star's post. Read is one call of Home by
// a random fan. The stores are in memory, so a network would lengthen them all.
func BenchmarkMatchNight(b *testing.B) {
	// The designs share one set of stores, which takes seconds to fill. Hybrid
	// is last, since readers go on pulling from an author after one pulled post.
	n := newNight(b)
	for _, design := range []struct {
		name      string
		threshold int64
		worker    func(*timeline.Feed, events.Publisher) (events.Handler, error)
	}{
		{"fifo", nightFans, wholeFanOuts},
		{"push-only", nightFans, (*timeline.Feed).Handler},
		{"hybrid", 0, (*timeline.Feed).Handler},
	} {
		b.Run(design.name, func(b *testing.B) {
			var err error
			n.feed, err = timeline.New(n, nightGraph{}, n.cache, &timeline.Options{Threshold: design.threshold})
			require.NoError(b, err)
			n.lags, n.starLags, n.reads = nil, nil, nil
			for b.Loop() {
				log, err := events.NewMemoryLog(&events.MemoryLogOptions{Concurrency: 1})
				require.NoError(b, err)
				worker, err := design.worker(n.feed, log)
				require.NoError(b, err)
				require.NoError(b, log.Subscribe(timeline.Topic, "fan-out", worker))
				n.play(b, log)
			}
			b.ReportMetric(0, "ns/op") // the length of a night is fixed
			b.ReportMetric(percentile(n.lags, 50).Seconds()*1e3, "lag-p50-ms")
			b.ReportMetric(percentile(n.lags, 99).Seconds()*1e3, "lag-p99-ms")
			b.ReportMetric(percentile(n.starLags, 50).Seconds()*1e3, "star-ms")
			b.ReportMetric(percentile(n.reads, 50).Seconds()*1e6, "read-p50-µs")
			b.ReportMetric(percentile(n.reads, 99).Seconds()*1e6, "read-p99-µs")
		})
	}
}

// wholeFanOuts is the naive worker, which never lets another post go first.
func wholeFanOuts(feed *timeline.Feed, _ events.Publisher) (events.Handler, error) {
	return func(ctx context.Context, e events.Event) error {
		job, err := events.Decode[timeline.Job](e)
		for done := false; err == nil && !done; {
			job, done, err = feed.Step(ctx, job)
		}
		return err
	}, nil
}

// A night is a feed's post store, which also times each post's delivery.
type night struct {
	timeline.Posts
	cache      timeline.Cache
	feed       *timeline.Feed
	lastID     int64
	reads      []time.Duration
	unfinished sync.WaitGroup

	mu             sync.Mutex
	written        map[int64]time.Time
	lags, starLags []time.Duration
}

// newNight gives each ordinary author one old post, and every fan a cached list.
func newNight(b *testing.B) *night {
	ctx := b.Context()
	cache, err := timeline.NewMemoryCache(&timeline.MemoryCacheOptions{MaxLists: 2 * nightFans})
	require.NoError(b, err)
	n := &night{Posts: timeline.NewMemoryPosts(), cache: cache, lastID: nightStar, written: make(map[int64]time.Time)}
	for author := int64(nightFans + 1); author < nightStar; author++ {
		p, err := n.Add(ctx, timeline.Post{ID: author, Author: author})
		require.NoError(b, errors.Join(err, n.Posts.Delivered(ctx, p)))
	}
	build := timeline.Build{Token: 1, Started: time.Now(), Cap: timeline.DefaultCap, Timeout: time.Hour, Idle: time.Hour}
	for fan := int64(1); fan <= nightFans; fan++ {
		_, err := cache.Begin(ctx, homeKey(fan), build)
		if err = errors.Join(err, cache.Finish(ctx, homeKey(fan), build, []int64{friendOf(fan)}, 0)); err != nil {
			b.Fatal(err)
		}
	}
	return n
}

// play runs one night's traffic, waits for every delivery and checks the star's.
func (n *night) play(b *testing.B, log events.Log) {
	ctx, stop := context.WithCancel(b.Context())
	defer stop()
	var worker, traffic errgroup.Group
	worker.Go(func() error { return log.Run(ctx) })

	var starPost int64
	traffic.Go(func() error {
		random := rand.New(rand.NewPCG(1, 1))
		return pace(nightPostEvery, func(at time.Duration) error {
			n.lastID++
			if at == nightStarAfter {
				starPost = n.lastID
				return n.post(ctx, log, nightStar, starPost)
			}
			return n.post(ctx, log, nightFans+1+random.Int64N(nightAuthors), n.lastID)
		})
	})
	traffic.Go(func() error {
		random := rand.New(rand.NewPCG(2, 2))
		return pace(nightReadEvery, func(time.Duration) error {
			start := time.Now()
			_, err := n.feed.Home(ctx, 1+random.Int64N(nightFans), timeline.Query{})
			n.reads = append(n.reads, time.Since(start))
			return err
		})
	})
	require.NoError(b, traffic.Wait())
	n.unfinished.Wait()
	stop()
	require.NoError(b, worker.Wait())

	for fan := int64(nightFans); fan > 0; fan -= nightFans / 100 {
		page, err := n.feed.Home(b.Context(), fan, timeline.Query{})
		require.NoError(b, err)
		require.Contains(b, ids(page), starPost)
	}
	require.LessOrEqual(b, n.feed.Stats().Rebuilds, int64(1), "only the star's own list starts cold")
}

// post writes a post as a service does.
func (n *night) post(ctx context.Context, log events.Publisher, author, id int64) error {
	n.unfinished.Add(1)
	n.mu.Lock()
	n.written[id] = time.Now()
	n.mu.Unlock()
	p, err := n.feed.Prepare(ctx, author, id)
	if err != nil {
		return err
	}
	if _, err := n.Add(ctx, p); err != nil {
		return err
	}
	e, err := timeline.NewPostCreated(p)
	if err != nil {
		return err
	}
	return errors.Join(log.Publish(ctx, e), n.feed.Posted(ctx, p))
}

func (n *night) Delivered(ctx context.Context, p timeline.Post) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if written, first := n.written[p.ID]; first {
		lags := &n.lags
		if p.Author == nightStar {
			lags = &n.starLags
		}
		*lags = append(*lags, time.Since(written))
		delete(n.written, p.ID)
		n.unfinished.Done()
	}
	return n.Posts.Delivered(ctx, p)
}

// pace calls act on a fixed schedule for one night, and catches up when late.
func pace(every time.Duration, act func(at time.Duration) error) error {
	start := time.Now()
	for at := time.Duration(0); at < nightLength; at += every {
		time.Sleep(at - time.Since(start))
		if err := act(at); err != nil {
			return err
		}
	}
	return nil
}

func percentile(samples []time.Duration, p int) time.Duration {
	slices.Sort(samples)
	return samples[len(samples)*p/100]
}

// nightGraph is a follow graph that is computed, and so takes no memory. Every
// fan follows the star and one ordinary author.
type nightGraph struct{}

func friendOf(fan int64) int64 { return nightFans + 1 + (fan-1)/nightCircle }

// fansOf returns the first and last of an author's followers.
func fansOf(author int64) (first, last int64) {
	if author == nightStar {
		return 1, nightFans
	}
	first = (author-nightFans-1)*nightCircle + 1
	return first, first + nightCircle - 1
}

func (nightGraph) Follow(context.Context, int64, int64) error   { return errors.ErrUnsupported }
func (nightGraph) Unfollow(context.Context, int64, int64) error { return errors.ErrUnsupported }

func (nightGraph) Following(_ context.Context, fan int64) (timeline.Following, error) {
	return timeline.Following{Authors: []int64{friendOf(fan), nightStar}}, nil
}

func (nightGraph) Followers(_ context.Context, author, after int64, n int) ([]int64, error) {
	first, last := fansOf(author)
	fans := make([]int64, 0, min(int64(n), last-first+1))
	for fan := max(first, after+1); fan <= last && len(fans) < n; fan++ {
		fans = append(fans, fan)
	}
	return fans, nil
}

func (nightGraph) Counts(_ context.Context, author int64) (timeline.Counts, error) {
	first, last := fansOf(author)
	return timeline.Counts{Followers: last - first + 1}, nil
}

func (nightGraph) FollowersVersion(context.Context, int64) (int64, error) { return 0, nil }

func (nightGraph) FollowChanges(context.Context, string) (timeline.Changes, error) {
	return timeline.Changes{Cursor: "it never changes"}, nil
}
