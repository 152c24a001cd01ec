package main

import (
	"net/http"
	"strings"
	"time"

	"github.com/gathuni/gathuni/examples/services/internal/web"
)

// A link is a row of the table "links": a redirect or a paste. Its JSON form is what
// Redis holds, so a change to the tags needs a new version in [sharedCache]'s keys.
type link struct {
	Code      string `json:"code"`
	Alias     bool   `json:"alias,omitempty"`
	ID        int64  `json:"-"`
	Owner     int64  `json:"-"`
	LongURL   string `json:"url,omitempty"`
	BlobKey   string `json:"blob,omitempty"`
	Size      int64  `json:"size,omitempty"`
	Permanent bool   `json:"permanent,omitempty"`
	CreatedAt int64  `json:"-"`
	ExpiresAt int64  `json:"expires,omitempty"`
	Deleted   bool   `json:"deleted,omitempty"`
	Blocked   bool   `json:"blocked,omitempty"`
	Version   int64  `json:"version"`
}

// The states of a link.
const (
	active  = "active"
	expired = "expired"
	deleted = "deleted"
	blocked = "blocked"
	unknown = "unknown" // no link has the code
)

var errUnknown = web.Errorf(http.StatusNotFound, "no link has this code")

func errGone(status string) error { return web.Errorf(http.StatusGone, "this link is %s", status) }

// key is the same for every spelling of an alias.
func (l *link) key() string {
	if l.Alias {
		return fold(l.Code)
	}
	return l.Code
}

func (l *link) answersTo(code string) bool {
	return l.Code == code || l.Alias && strings.EqualFold(l.Code, code)
}

func (l *link) isPaste() bool { return l.Size > 0 }

func (l *link) kind() string {
	if l.isPaste() {
		return "paste"
	}
	return "link"
}

func (l *link) status(now time.Time) string {
	switch {
	case l.Deleted:
		return deleted
	case l.Blocked:
		return blocked
	case l.ExpiresAt != 0 && now.UnixMicro() >= l.ExpiresAt:
		return expired
	case l.LongURL == "" && l.BlobKey == "": // cleaned up by an instance whose clock is ahead
		return expired
	}
	return active
}

// newLink checks the choices that links and pastes share. Either may be empty.
func newLink(owner int64, alias, expiresAt string) (link, error) {
	now := time.Now()
	l := link{Code: alias, Alias: alias != "", Owner: owner, CreatedAt: now.UnixMicro(), Version: now.UnixMicro()}
	if l.Alias {
		if err := checkAlias(alias); err != nil {
			return l, err
		}
	}
	if expiresAt != "" {
		end, err := time.Parse(time.RFC3339, expiresAt)
		switch {
		case err != nil || end.UTC().Year() > 9999:
			return l, web.Errorf(http.StatusBadRequest, "the expiry must be a time such as 2030-12-31T23:59:59Z").In("expires_at")
		case !end.After(now):
			return l, web.Errorf(http.StatusBadRequest, "the expiry is in the past").In("expires_at")
		}
		l.ExpiresAt = end.UnixMicro()
	}
	return l, nil
}
