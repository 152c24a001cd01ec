// Package web is the HTTP plumbing of the example services: handlers that return
// errors, problem documents, JSON bodies and embedded pages.
package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/gathuni/gathuni/ratelimit"
)

// Timeout is how long a [Handler] may work on a request.
const Timeout = 10 * time.Second

// A Problem is an error that is safe to show to the client, as an RFC 9457 document.
type Problem struct {
	Status int    `json:"status"`
	Title  string `json:"title"`
	// Detail is a clause that a page can show to a person.
	Detail string `json:"detail"`
	// Field is the API's name for the input that is at fault, if one is.
	Field string `json:"field,omitempty"`
	// State is the current state of what a 409 conflicts with, if it has one.
	State string `json:"state,omitempty"`
}

// Errorf returns a problem whose detail names the cause.
func Errorf(status int, format string, args ...any) *Problem {
	return &Problem{Status: status, Title: http.StatusText(status), Detail: fmt.Sprintf(format, args...)}
}

// In returns a copy of p that blames one input.
func (p *Problem) In(field string) *Problem {
	blamed := *p
	blamed.Field = field
	return &blamed
}

func (p *Problem) Error() string { return p.Detail }

var (
	errBusy      = Errorf(http.StatusServiceUnavailable, "the service is too busy just now")
	errStoreDown = Errorf(http.StatusServiceUnavailable, "the service cannot reach its storage just now")

	problemType = []string{"application/problem+json"}
)

// Fail answers with err. An error that is not a [Problem] or [ratelimit.ErrBusy] came
// from a store: it is logged, and the client gets a 503 that names no server.
func Fail(w http.ResponseWriter, r *http.Request, err error) {
	problem, h := problemOf(r, err), w.Header()
	switch {
	case problem.Status == http.StatusUnauthorized:
		h.Set("WWW-Authenticate", "Bearer")
	case problem.Status == http.StatusServiceUnavailable && h.Get("Retry-After") == "":
		h.Set("Retry-After", "1")
	}
	body, _ := json.Marshal(problem) // strings and a number always encode
	h["Content-Type"], h["X-Content-Type-Options"], h["Cache-Control"] = problemType, noSniff, noStore
	h["Content-Length"] = []string{strconv.Itoa(len(body) + 1)}
	w.WriteHeader(problem.Status)
	_, _ = w.Write(append(body, '\n')) // the client has gone
}

func problemOf(r *http.Request, err error) *Problem {
	if errors.Is(err, ratelimit.ErrBusy) {
		return errBusy
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return Errorf(http.StatusRequestEntityTooLarge, "that is over the limit of %s", Size(tooLarge.Limit))
	}
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem
	}
	if !errors.Is(r.Context().Err(), context.Canceled) {
		slog.ErrorContext(r.Context(), "request failed", "route", r.Pattern, "error", err)
	}
	return errStoreDown
}

// A Handler answers a request within [Timeout], or returns an error for [Fail].
// Hot paths and streams are plain [http.Handler]s that set their own deadlines.
type Handler func(w http.ResponseWriter, r *http.Request) error

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), Timeout)
	defer cancel()
	if err := h(w, r.WithContext(ctx)); err != nil {
		Fail(w, r, err)
	}
}

// A Middleware wraps a handler.
type Middleware = func(http.Handler) http.Handler
