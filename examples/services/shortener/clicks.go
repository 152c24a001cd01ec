package main

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files

	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/examples/services/internal/app"
	"github.com/gathuni/gathuni/examples/services/internal/web"
)

// clicks carries visits from the recorder, which only adds in memory, through the
// log to a count for each minute in the first database.
type clicks struct {
	recorder *counter.Recorder
	buckets  *counter.Buckets
}

func openClicks(ctx context.Context, a *app.App) (*clicks, error) {
	const topic = "clicks"
	rows, err := a.SQL.Buckets(ctx, topic)
	if err != nil {
		return nil, err
	}
	buckets, err := counter.NewBuckets(rows, &counter.BucketsOptions{Logger: slog.Default()})
	if err != nil {
		return nil, err
	}
	publisher, err := counter.NewBatchPublisher(a.Log, topic)
	if err != nil {
		return nil, err
	}
	recorder, err := counter.NewRecorder(publisher, &counter.RecorderOptions{Logger: slog.Default()})
	if err != nil {
		return nil, err
	}
	a.Go(recorder.Run)
	a.Go(buckets.Run)
	a.Counter("clicks_dropped_total", "Clicks not counted because too many were waiting for the log.", func() int64 { return recorder.Stats().Refused })
	return &clicks{recorder, buckets}, a.Log.Subscribe(topic, "stats", buckets.Handle)
}

type point struct {
	Time   time.Time `json:"time"`
	Clicks int64     `json:"clicks"`
}

func (s *service) stats(w http.ResponseWriter, r *http.Request) error {
	l, err := s.own(r)
	if err != nil {
		return err
	}
	if l.Deleted {
		return errGone(deleted)
	}
	tz := r.URL.Query().Get("tz")
	zone, err := time.LoadLocation(tz)
	if err != nil || tz == "Local" {
		return web.Errorf(http.StatusBadRequest, "the time zone must have a name such as Asia/Dhaka").In("tz")
	}
	ctx, now := r.Context(), time.Now().In(zone)
	series := steps(cmp.Or(r.URL.Query().Get("step"), "minute"), now)
	if series == nil {
		return web.Errorf(http.StatusBadRequest, "the step must be minute, hour or day").In("step")
	}
	today := []point{{Time: startOfDay(now, 0)}}
	for _, points := range [][]point{series, today} {
		if err := s.clicks.fill(ctx, l.Code, points, now); err != nil {
			return err
		}
	}
	total, err := s.clicks.buckets.Total(ctx, l.Code) // last, so that it is never the smaller
	if err != nil {
		return err
	}
	return web.WriteJSON(w, http.StatusOK, struct {
		Total  int64   `json:"total_clicks"`
		Today  int64   `json:"today"`
		Series []point `json:"series"`
	}{total, today[0].Clicks, series})
}

// steps returns the last 60 minutes, 48 hours or 30 days in now's zone, oldest first.
func steps(step string, now time.Time) (points []point) {
	minute := now.Truncate(time.Minute)
	for ago := map[string]int{"minute": 60, "hour": 48, "day": 30}[step] - 1; ago >= 0; ago-- {
		start := minute.Add(-time.Duration(ago) * time.Minute)
		switch step {
		case "hour":
			start = minute.Add(-time.Duration(ago*60+now.Minute()) * time.Minute)
		case "day":
			start = startOfDay(now, ago)
		}
		points = append(points, point{Time: start})
	}
	return points
}

func startOfDay(now time.Time, daysAgo int) time.Time {
	start := time.Date(now.Year(), now.Month(), now.Day()-daysAgo, 0, 0, 0, 0, now.Location())
	if start.Hour() == 23 { // the clocks skipped midnight, as they do in Chile
		start = start.Add(time.Hour)
	}
	return start
}

// fill counts the clicks from each point's time to the next one's. Days are not all
// equally long, so it adds up slices that divide them all.
func (c *clicks) fill(ctx context.Context, code string, points []point, now time.Time) error {
	slice := 15 * time.Minute
	if len(points) > 1 {
		slice = min(slice, points[1].Time.Sub(points[0].Time))
	}
	slices, err := c.buckets.Series(ctx, code, points[0].Time, now.Truncate(time.Minute).Add(time.Minute), slice)
	for _, s := range slices {
		for len(points) > 1 && !s.Start.Before(points[1].Time) {
			points = points[1:]
		}
		points[0].Clicks += s.Count
	}
	return err
}
