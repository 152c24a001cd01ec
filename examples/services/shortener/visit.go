package main

import (
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/ratelimit"
)

// permanentLife is how long a browser may follow a 301 without asking again. Without
// a limit it would do so for good, even after the link was blocked.
const permanentLife = 24 * time.Hour

// visit is the busy route. For a link in memory it reads the clock, looks up the code,
// adds to a count and sets one header that was made in advance.
func (s *service) visit(w http.ResponseWriter, r *http.Request) {
	now := time.Now()
	e := s.open(w, r, now)
	if e == nil {
		return
	}
	if r.Method == http.MethodGet && !isRobot(r.UserAgent()) {
		_ = s.clicks.recorder.Record(e.Code, now) // a full recorder counts what it drops
	}
	if e.isPaste() {
		s.render(w, http.StatusOK, "paste.html", view{Code: e.Code, Size: e.Size, ExpiresAt: e.ExpiresAt})
		return
	}
	w.Header()["Location"] = e.location
	if !e.Permanent {
		w.WriteHeader(http.StatusFound)
		return
	}
	life := permanentLife.Microseconds()
	if e.ExpiresAt != 0 {
		life = min(life, e.ExpiresAt-now.UnixMicro())
	}
	w.Header().Set("Cache-Control", "max-age="+strconv.FormatInt(life/1e6, 10))
	w.WriteHeader(http.StatusMovedPermanently)
}

// visitPath serves a link that has more after a slash, as in "/hack26/" or "/notes/raw).".
func (s *service) visitPath(w http.ResponseWriter, r *http.Request) {
	switch trimPunctuation(r.PathValue("rest")) {
	case "":
		s.visit(w, r)
	case "raw":
		s.raw(w, r)
	default:
		s.refuse(w, r, "", unknown)
	}
}

// trimPunctuation drops what a sentence leaves on the end of a link, such as ")." or the
// Bengali full stop. A hyphen stays, as an alias may end in one.
func trimPunctuation(text string) string {
	return strings.TrimRightFunc(text, func(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// open returns the active link that r names, or else answers r and returns nil.
func (s *service) open(w http.ResponseWriter, r *http.Request, now time.Time) *entry {
	code := trimPunctuation(r.PathValue("code"))
	e, err := s.cache.get(r.Context(), code, now)
	switch {
	case err == nil && e.status(now) == active:
		return e
	case err == nil:
		s.refuse(w, r, code, e.status(now))
	case errors.Is(err, errUnknown):
		s.refuse(w, r, code, unknown)
	case wantsPage(r):
		if !errors.Is(err, ratelimit.ErrBusy) && r.Context().Err() == nil {
			slog.ErrorContext(r.Context(), "visit failed", "error", err)
		}
		w.Header().Set("Retry-After", "1")
		s.render(w, http.StatusServiceUnavailable, "gone.html", view{Status: http.StatusServiceUnavailable})
	default:
		web.Fail(w, r, err)
	}
	return nil
}

func wantsPage(r *http.Request) bool { return strings.Contains(r.Header.Get("Accept"), "text/html") }

// refuse answers 404 or 410, with a page for a person and a problem for a program.
func (s *service) refuse(w http.ResponseWriter, r *http.Request, code, reason string) {
	status, err := http.StatusGone, errGone(reason)
	if reason == unknown {
		status, err = http.StatusNotFound, errUnknown
	}
	if !wantsPage(r) {
		web.Fail(w, r, err)
		return
	}
	v := view{Status: status, Reason: reason}
	if wellFormed(code) {
		v.Code = code
	}
	s.render(w, status, "gone.html", v)
}

// A view fills one of the templates in page/.
type view struct {
	Status          int
	Code, Reason    string
	Size, ExpiresAt int64
}

func (s *service) render(w http.ResponseWriter, status int, name string, v view) {
	s.app.PageHeaders(w)
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = s.pages.ExecuteTemplate(w, name, v) // the client has gone
}
