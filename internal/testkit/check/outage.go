package check

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// An Outage is what callers saw, and what their process held, while a server
// was out of reach.
type Outage struct {
	// Errors holds the result of each call.
	Errors []error
	// Overrun is the longest that a call went on past its deadline.
	Overrun time.Duration
	// Goroutines and Bytes are how far the process grew.
	Goroutines, Bytes int
}

// OutageLimits says what an [Outage] may cost.
type OutageLimits struct {
	// Package must be named by each error that is not the caller's deadline.
	Package           string
	Overrun           time.Duration
	Goroutines, Bytes int
}

// Bounded checks that every call failed in time with a clear error, and that the
// process grew no more than it may.
func Bounded(o Outage, most OutageLimits) error {
	var found []string
	if o.Overrun > most.Overrun {
		found = append(found, fmt.Sprintf("a call ran %v past its deadline", o.Overrun))
	}
	if o.Goroutines > most.Goroutines {
		found = append(found, fmt.Sprintf("%d more goroutines, over %d", o.Goroutines, most.Goroutines))
	}
	if o.Bytes > most.Bytes {
		found = append(found, fmt.Sprintf("%d more bytes, over %d", o.Bytes, most.Bytes))
	}
	for _, err := range o.Errors {
		if err == nil || !errors.Is(err, context.DeadlineExceeded) && !strings.Contains(err.Error(), most.Package+": ") {
			found = append(found, fmt.Sprintf("no clear error: %v", err))
		}
	}
	return verdict("faults in an outage", found)
}
