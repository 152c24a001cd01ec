// Whynot shows seven obvious designs going wrong, each followed by its fix. It
// needs no server. Races are provoked and seeds are fixed, so every run computes
// the same figures.
//
// Usage:
//
//	go run ./examples/whynot [NAME]
//
// NAME is offset, scores, cells, alias, flush, driver or celebrity, and the case
// is in the file of that name. Without a name it runs them all.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
)

// A say prints one line of a case's result.
type say func(format string, args ...any)

var cases = []struct {
	name, title    string
	obvious, fixed func(context.Context, say)
}{
	{"offset", "paging by offset repeats posts", pageByOffset, pageByCursor},
	{"scores", "ids as scores lose posts", idsAsScores, idsAsIntegers},
	{"cells", "fixed cells miss drivers", fixedCells, cellsForTheRadius},
	{"alias", "check-then-insert gives an alias to two people", checkThenInsert, insertOnce},
	{"flush", "a repeated flush doubles a count", flushByAdding, flushByMerging},
	{"driver", "a driver gets two trips", guardTheTrip, guardTheDriverToo},
	{"celebrity", "the celebrity's post holds up everyone", pushInOrder, takeTurnsOrPull},
}

func main() {
	if err := run(context.Background(), os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "whynot:", err)
		os.Exit(2)
	}
}

func run(ctx context.Context, args []string, w io.Writer) error {
	labelled := func(label string) say {
		return func(format string, args ...any) {
			fmt.Fprintf(w, "  %-8s %s\n", label, fmt.Sprintf(format, args...))
		}
	}
	var others []string
	for _, c := range cases {
		if len(args) > 1 || len(args) == 1 && args[0] != c.name {
			others = append(others, c.name)
			continue
		}
		fmt.Fprintf(w, "%s: %s\n", c.name, c.title)
		c.obvious(ctx, labelled("obvious"))
		c.fixed(ctx, labelled("fixed"))
		fmt.Fprintln(w)
	}
	if len(others) == len(cases) {
		return fmt.Errorf("no case %q; give one of %s, or none for all", strings.Join(args, " "), strings.Join(others, ", "))
	}
	return nil
}
