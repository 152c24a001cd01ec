// Package logtest lets a test read what was logged.
package logtest

import (
	"log/slog"
	"strings"
	"sync"
)

// Lines collects log lines. Its zero value is ready, and it is safe for concurrent use.
type Lines struct {
	mu   sync.Mutex
	text strings.Builder
}

// Logger returns a logger that writes to l, as text.
func (l *Lines) Logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

// Write implements [io.Writer].
func (l *Lines) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

// String returns the lines so far.
func (l *Lines) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
