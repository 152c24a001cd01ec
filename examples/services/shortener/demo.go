package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/examples/services/internal/accounts"
	"github.com/gathuni/gathuni/examples/services/internal/web"
)

const (
	demoEmail = "generated-demo@example.com"
	demoPaste = "This paste is generated demo data.\nএই লেখাটি নমুনা হিসেবে তৈরি করা।\n"
)

// fillDemo gives an empty store one user with a few links, a paste, a report and a
// month of clicks. Every name and address says that it is generated.
func (s *service) fillDemo(ctx context.Context) error {
	if empty, err := s.app.Accounts.Empty(ctx); err != nil || !empty {
		return err
	}
	user, err := s.app.Accounts.Create(ctx, accounts.Signup{Name: demoEmail, Unique: true})
	if _, taken := errors.AsType[*web.Problem](err); taken { // another instance is filling it
		return nil
	}
	if err != nil {
		return err
	}
	const site = "https://example.com/generated-demo/"
	now := time.Now()
	random := mathrand.New(mathrand.NewPCG(1, 2))
	for _, l := range []link{
		{Code: "demo-expired", LongURL: site + "last-year", ExpiresAt: now.UnixMicro()},
		{Code: "demo-reported", LongURL: site + "free-prize"},
		{LongURL: site + "timetable"},
		{Code: "demo-paste"},
		{Code: "demo-poster", LongURL: site + "hackathon-registration"},
	} {
		l.Alias, l.Owner, l.CreatedAt, l.Version = l.Code != "", user.UserID, now.AddDate(0, 0, -30).UnixMicro(), 1
		if l.LongURL == "" {
			err = s.createPaste(ctx, &l, strings.NewReader(demoPaste))
		} else {
			err = s.create(ctx, &l)
		}
		if err != nil {
			return err
		}
		// The gaps widen into the past, so that each of the charts has something to show.
		clicks := counter.BucketBatch{ID: rand.Text(), Made: now}
		for ago := counter.Minute(0); ago < 30*24*60; ago += 1 + ago/40 {
			clicks.Buckets = append(clicks.Buckets, counter.Bucket{Key: l.Code, Minute: counter.MinuteOf(now) - ago, Count: 1 + random.Int64N(4+int64(ago)/40)})
		}
		if err := s.clicks.buckets.Apply(ctx, clicks); err != nil {
			return err
		}
	}
	// Only its hash is stored, so this is the one chance to show the token.
	fmt.Fprintf(os.Stderr, "Generated demo data, such as %s/demo-poster. To see it, sign in with the token %s\n", s.app.URL, user.Token)
	return s.addComplaint(ctx, link{Code: "demo-reported", LongURL: site + "free-prize"}, "A generated demo report: the prize does not exist.")
}
