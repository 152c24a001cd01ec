package main

import (
	"fmt"
	"io"
	"net/netip"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A blocklist is a set of hosts, spelt as by [hostOf].
type blocklist map[string]bool

// hostName is narrower than what browsers accept, so that a line such as "a.com,b.com"
// is an error and not an entry that matches nothing.
var hostName = regexp.MustCompile(`^([a-z0-9_-]+\.)*[a-z0-9_-]+$`)

var lineBreak = regexp.MustCompile(`\r\n?|\n`)

// heading matches the header of a one-column table. Some of these words are top-level
// domains, which are blocked by writing *.host.
var heading = regexp.MustCompile(`(?i)^(host|hostname|domain|site|website|link|url)s?$`)

// readBlocklist reads one host from each line, below an optional header. A # starts a comment.
func readBlocklist(r io.Reader) (blocklist, error) {
	list := blocklist{}
	text, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		return nil, err
	}
	for i, line := range lineBreak.Split(string(text), -1) {
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
		if line == "" || len(list) == 0 && heading.MatchString(line) {
			continue
		}
		host, ok := blockedHost(line)
		if !ok {
			return nil, fmt.Errorf("line %d: %.80q is not a host; write one such as bad.example on each line", i+1, line)
		}
		list[host] = true
	}
	return list, nil
}

func blockedHost(entry string) (string, bool) {
	if ip, err := netip.ParseAddr(strings.Trim(entry, "[]")); err == nil {
		return ip.Unmap().String(), true
	}
	entry = strings.TrimPrefix(strings.TrimPrefix(entry, "*."), ".") // subdomains are covered anyway
	u, err := parseHTTP("http://" + entry)
	if err != nil || strings.ContainsAny(entry, "/\\?@:\t") {
		return "", false
	}
	return hostOf(u), hostName.MatchString(hostOf(u))
}

// covers reports whether host or a domain above it is listed.
func (b blocklist) covers(host string) bool {
	for more := true; more; _, host, more = strings.Cut(host, ".") {
		if b[host] {
			return true
		}
	}
	return false
}
