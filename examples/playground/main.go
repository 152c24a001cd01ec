// Playground serves a page that steps through gathuni's primitives: keys, geohash cells, a
// quadtree, a feed, counters, rate limits and trips. The real packages compute all that
// it draws, and it shows the Go that ran. It needs no server and no network.
//
// Usage:
//
//	go run ./examples/playground [-addr HOST:PORT]
//
// Each scene has a link, such as /#quadtree, or /?lang=bn#quadtree in Bengali.
// Package scene has the scenes, and the folder page draws them.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"time"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "playground:", err)
		os.Exit(1)
	}
}

// run serves until ctx ends.
func run(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("playground", flag.ContinueOnError)
	addr := flags.String("addr", "127.0.0.1:8084", "listen on `HOST:PORT`; port 0 picks a free one")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; choose a scene on the page", flags.Arg(0))
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", *addr)
	if err != nil {
		return fmt.Errorf("%w; give another address with -addr", err)
	}
	fmt.Fprintf(out, "playground listening on http://%s\n", listener.Addr())

	server := &http.Server{Handler: newHandler(), ReadTimeout: 30 * time.Second, WriteTimeout: 30 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })() // it keeps nothing, so there is nothing to drain
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
