// Tour tells three system-design lessons with gathuni's primitives alone: a URL
// shortener, a social feed and ride hailing. The packages compute every figure
// that it prints. Given a lesson's name, it tells only that one.
//
// Usage:
//
//	go run ./examples/tour [shortener|feed|rides]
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
	"slices"
	"strings"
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
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		chosen, rest, err := chooseChapters(args)
		if err != nil {
			return fmt.Errorf("%w; a file follows -urls, -follows or -pings", err)
		}
		if len(rest) > 0 {
			return fmt.Errorf("unexpected argument %q; name one lesson, or none for all", rest[0])
		}
		return tell(ctx, out, chosen)
	}
	flags := flag.NewFlagSet("tour [shortener|feed|rides|estimate]", flag.ContinueOnError)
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
		return fmt.Errorf("unexpected argument %q; a file follows -urls, -follows or -pings", flags.Arg(0))
	}
	if flags.NFlag() == 0 {
		return tell(ctx, out, chapters)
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

// A chapter is the tour of one lesson.
type chapter struct {
	name, title string
	scenes      []func(context.Context, printer) error
	// assume declares the flags of the lesson's sums, and returns what works them out
	// once those are parsed.
	assume func(assumptions) func(printer) error
}

var chapters = []chapter{
	{"shortener", "1. A URL shortener", shortenerScenes, shortenerSums},
	{"feed", "2. A social feed", feedScenes, feedSums},
	{"rides", "3. Ride hailing", rideScenes, rideSums},
}

// chooseChapters returns the chapter that args starts with, or all three if it starts
// with no name, and the rest of args.
func chooseChapters(args []string) (chosen []chapter, rest []string, err error) {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		return chapters, args, nil
	}
	i := slices.IndexFunc(chapters, func(c chapter) bool { return strings.EqualFold(c.name, args[0]) })
	if i < 0 {
		return nil, nil, fmt.Errorf("no lesson is called %q; choose shortener, feed or rides", args[0])
	}
	return chapters[i : i+1], args[1:], nil
}

// tell runs the scenes of some chapters.
func tell(ctx context.Context, out printer, chosen []chapter) error {
	for _, c := range chosen {
		out.title(c.title)
		for _, scene := range c.scenes {
			if err := scene(ctx, out); err != nil {
				return err
			}
		}
	}
	return nil
}
