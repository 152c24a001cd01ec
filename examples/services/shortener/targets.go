package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/gathuni/gathuni/examples/services/internal/web"
)

// maxURLBytes limits a long URL. An escape such as %E0 counts as the one byte that it
// stands for, so a Bengali URL is as long after the service has escaped it as before.
const maxURLBytes = 2048

var escape = regexp.MustCompile(`%[[:xdigit:]]{2}`)

// targets decides where a link may lead. It never contacts a host or looks one up.
type targets struct {
	origin    func(*http.Request) string // the scheme and host that a request came to
	base      string                     // -base-url without a final slash, or ""
	own       []string                   // URLs of this service
	blocklist blocklist
}

func newTargets(origin func(*http.Request) string, listenURL, baseURL, blocklistFile string) (*targets, error) {
	t := &targets{origin: origin, own: []string{listenURL}}
	if baseURL != "" {
		u, err := parseHTTP(baseURL)
		if err != nil || u.Href(false) != u.Protocol()+"//"+u.Host()+"/" {
			return nil, errors.New("-base-url must be a scheme and a host, such as https://short.example")
		}
		t.base = strings.TrimSuffix(u.Href(false), "/")
		listenPort := listenURL[strings.LastIndex(listenURL, ":"):]
		t.own = append(t.own, t.base, "http://"+u.Hostname()+listenPort)
	}
	if blocklistFile != "" {
		file, err := os.Open(blocklistFile)
		if err != nil {
			return nil, fmt.Errorf("-blocklist: %w", err)
		}
		defer file.Close()
		if t.blocklist, err = readBlocklist(file); err != nil {
			return nil, fmt.Errorf("-blocklist %s: %w", blocklistFile, err)
		}
	}
	return t, nil
}

func (t *targets) shortURL(r *http.Request, code string) string {
	if t.base != "" {
		return t.base + "/" + code
	}
	return t.origin(r) + "/" + code
}

// accept returns the Location for a long URL that came in r, or a 400.
func (t *targets) accept(r *http.Request, longURL string) (string, error) {
	if len(escape.ReplaceAllLiteralString(longURL, "%")) > maxURLBytes {
		return "", badURL("is too long; the limit is " + web.Count(maxURLBytes) + " Latin letters, or a third as many Bengali ones")
	}
	u, err := parseHTTP(longURL)
	switch {
	case err != nil:
		return "", badURL(err.Error())
	case t.isOwn(r, u):
		return "", badURL("leads back to this service")
	case t.blocklist.covers(hostOf(u)):
		return "", badURL("leads to a site on the blocklist")
	}
	// Some servers tell apart spellings that browsers take as equal, so keep the
	// user's where a header can carry it. No header can end in a space.
	printable := !strings.ContainsFunc(longURL, func(r rune) bool { return r < ' ' || r > '~' })
	if printable && (strings.HasPrefix(longURL, "http://") || strings.HasPrefix(longURL, "https://")) {
		return strings.TrimRight(longURL, " "), nil
	}
	return u.Href(false), nil
}

func badURL(fault string) error {
	return web.Errorf(http.StatusBadRequest, "the URL %s", fault).In("long_url")
}

// codeIn returns the code of a short link that someone has typed, whole or in part.
func (t *targets) codeIn(r *http.Request, text string) (string, error) {
	text = trimPunctuation(strings.TrimLeft(strings.TrimSpace(text), "/"))
	if !strings.ContainsAny(text, "/.:") {
		return text, nil
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := parseHTTP(text)
	if err != nil || !t.isOwn(r, u) {
		return "", web.Errorf(http.StatusBadRequest, "that is not a link of this service, whose links start with %s", t.shortURL(r, "")).In("code")
	}
	code, _, _ := strings.Cut(strings.TrimPrefix(u.Pathname(), "/"), "/")
	return code, nil
}

// screen marks l as blocked if its host has joined the blocklist since it was made.
func (t *targets) screen(l link) link {
	if len(t.blocklist) > 0 {
		u, err := parseHTTP(l.LongURL)
		l.Blocked = l.Blocked || err == nil && t.blocklist.covers(hostOf(u))
	}
	return l
}

func (t *targets) isOwn(r *http.Request, u *whatwg.Url) bool {
	names := append([]string{t.origin(r), "http://" + r.Host}, t.own...)
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(net.Addr); ok {
		names = append(names, "http://"+local.String()) // the listen address may be a wildcard
	}
	for _, name := range names {
		if own, err := parseHTTP(name); err == nil && serverOf(own) == serverOf(u) {
			return true
		}
	}
	return false
}

// asciiHosts is a second try for a URL that failed. The standard now takes an ASCII
// host as it is, where the parser still refuses a label that is not valid Punycode.
// So "xn" is disguised on the way in and restored on the way out.
var asciiHosts = whatwg.NewParser(
	whatwg.WithPreParseHostFunc(func(_ *whatwg.Url, host string) string {
		if strings.ContainsFunc(host, func(r rune) bool { return r > '~' || r == '%' }) {
			return host
		}
		return strings.ReplaceAll(strings.ToLower(host), "xn", "xnn")
	}),
	whatwg.WithPostParseHostFunc(func(_ *whatwg.Url, host string) string { return strings.ReplaceAll(host, "xnn", "xn") }),
)

// parseHTTP reads an http or https URL as a browser does.
func parseHTTP(text string) (*whatwg.Url, error) {
	u, err := whatwg.Parse(text)
	if err != nil {
		u, err = asciiHosts.Parse(text)
	}
	if err != nil || !utf8.ValidString(text) || u.Scheme() != "http" && u.Scheme() != "https" {
		return nil, errors.New("must be valid, and start with http:// or https://")
	}
	return u, nil
}

// hostOf returns one spelling for all the ways to write u's host. The parser has
// seen to letter case, escapes, Punycode and the odd forms of IPv4.
func hostOf(u *whatwg.Url) string {
	host := strings.TrimRight(u.Hostname(), ".")
	if ip, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return ip.Unmap().String()
	}
	return host
}

// serverOf is equal for URLs that reach one server. Ports 80 and 443 count as one,
// since the first usually redirects to the second.
func serverOf(u *whatwg.Url) string {
	host, port := hostOf(u), u.Port()
	if ip, _ := netip.ParseAddr(host); ip.IsLoopback() || ip.IsUnspecified() || strings.HasSuffix(host, ".localhost") {
		host = "localhost"
	}
	if port == "80" || port == "443" {
		port = ""
	}
	return net.JoinHostPort(host, port)
}
