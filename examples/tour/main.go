// Tour tells three system-design lessons with gathuni's primitives alone: a URL
// shortener, a social feed and ride hailing. The packages compute every figure
// that it prints.
//
// Usage:
//
//	go run ./examples/tour
//	go run ./examples/tour [-urls FILE] [-follows FILE] [-pings FILE]
//	go run ./examples/tour estimate [shortener|feed|rides] [flags]
//
// Given files, plain or gzipped, it runs the primitives on them instead, checks
// the answers against slow and obvious twins, and fails on any mismatch.
//
// Estimate does the lessons' back-of-envelope sums. Each assumption is a flag,
// which -h lists. Sizes on Redis and Postgres are earlier measurements, and say so.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "tour:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, w io.Writer) error {
	out := printer{w}
	if len(args) > 0 && args[0] == "estimate" {
		return estimate(args[1:], out)
	}
	flags := flag.NewFlagSet("tour", flag.ContinueOnError)
	checks := []struct {
		path *string
		run  func(context.Context, printer, io.Reader) (mismatches int, err error)
	}{
		{flags.String("urls", "", "shorten the URLs in `FILE`: one a line, or a column named url"), checkURLs},
		{flags.String("follows", "",
			"build feeds on the follows in `FILE`: follower, then followee, or columns of those names"), checkFollows},
		{flags.String("pings", "", "replay the CSV in `FILE`, whose header names id, lat, lng and timestamp"), checkPings},
	}
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; the one command is estimate, and a file follows -urls, -follows or -pings",
			flags.Arg(0))
	}
	if flags.NFlag() == 0 {
		return tell(ctx, out)
	}
	for _, check := range checks {
		if *check.path == "" {
			continue
		}
		file, err := os.Open(*check.path)
		if err != nil {
			return err
		}
		mismatches, err := check.run(ctx, out, file)
		file.Close()
		if err != nil {
			return fmt.Errorf("%s: %w", *check.path, err)
		}
		out.line("mismatches: %d", mismatches)
		if mismatches > 0 {
			return fmt.Errorf("%s: the fast code and its twin disagree", *check.path)
		}
	}
	return nil
}

// tell runs the scenes of the three lessons.
func tell(ctx context.Context, out printer) error {
	for _, lesson := range []struct {
		title  string
		scenes []func(context.Context, printer) error
	}{
		{"1. A URL shortener", shortenerScenes},
		{"2. A social feed", feedScenes},
		{"3. Ride hailing", rideScenes},
	} {
		out.title(lesson.title)
		for _, scene := range lesson.scenes {
			if err := scene(ctx, out); err != nil {
				return err
			}
		}
	}
	return nil
}
