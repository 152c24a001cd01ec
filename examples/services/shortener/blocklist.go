package main

import (
	"fmt"
	"io"
	"log/slog"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxBlocklistBytes is room for about five million hosts.
const maxBlocklistBytes = 128 << 20

// A blocklist maps hosts, spelt as by [hostOf], to true, or to false for an exception.
type blocklist map[string]bool

var (
	// hostName is narrower than what browsers accept, so that a line such as "a.com,b.com"
	// is an error and not an entry that matches nothing.
	hostName = regexp.MustCompile(`^([a-z0-9_-]+\.)*[a-z0-9_-]+$`)
	// plainHost matches the names that the URL parser would leave as they are.
	plainHost = regexp.MustCompile(`^([a-z0-9_-]+\.)+[a-z]+$`)
	// heading matches the header of a one-column table. Some of these words are top-level
	// domains, which are blocked by writing *.host.
	heading = regexp.MustCompile(`(?i)^(host|hostname|domain|site|website|link|url)s?$`)
	// cosmetic matches an Adblock rule that only changes how a site looks, such as
	// good.example##.banner. What follows its # is not a comment.
	cosmetic = regexp.MustCompile(`^[^\s#]+#[@?$%]*#`)
	// adblockHost matches an Adblock rule or exception for the whole of a host.
	adblockHost = regexp.MustCompile(`^(@@)?\|\|([^\s/*^$|]+)\^\|?(?:\$(.*))?$`)
)

// readBlocklist reads a plain list of hosts, a hosts file or an Adblock list.
func readBlocklist(r io.Reader) (blocklist, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxBlocklistBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxBlocklistBytes {
		return nil, fmt.Errorf("the list is over %d MiB", maxBlocklistBytes>>20)
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n")
	// Almost any text is an Adblock rule, so only the other formats can have a bad line.
	adblock := slices.ContainsFunc(lines, isAdblockSyntax)

	list := blocklist{}
	var skipped []int // the numbers of lines whose rules are not about a whole host
	for i, line := range lines {
		line = strings.TrimSpace(strings.Trim(line, "\",; \t")) // a spreadsheet adds quotes and separators
		if line == "" || line[0] == '#' || line[0] == '!' || isAdblockHeader(line) || len(list) == 0 && heading.MatchString(line) {
			continue
		}
		understood := list.addRule(line, adblock)
		if !understood && !adblock && !cosmetic.MatchString(line) {
			return nil, fmt.Errorf("line %d: %.80q is not a host; write one such as bad.example on each line", i+1, line)
		}
		if !understood {
			skipped = append(skipped, i+1)
		}
	}
	if len(skipped) > 0 {
		slog.Warn("some rules of the blocklist do not block a whole host, and are ignored", "rules", len(skipped), "first_line", skipped[0])
	}
	if len(list) == 0 {
		slog.Warn("the blocklist has no hosts")
	}
	return list, nil
}

func isAdblockHeader(line string) bool { return strings.HasPrefix(strings.ToLower(line), "[adblock") }

func isAdblockSyntax(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "||") || strings.HasPrefix(line, "@@") || isAdblockHeader(line)
}

// addRule adds what a line blocks or excepts, and reports whether it is about whole hosts.
func (b blocklist) addRule(line string, adblock bool) bool {
	if rule := adblockHost.FindStringSubmatch(line); rule != nil {
		return stopsVisits(rule[3]) && strings.Contains(rule[2], ".") && b.add(rule[2], rule[1] == "")
	}
	if cosmetic.MatchString(line) {
		return false
	}
	line, _, _ = strings.Cut(line, "#")
	fields := strings.Fields(line)
	if len(fields) > 1 {
		return b.addHostsLine(fields[0], fields[1:])
	}
	// To Adblock, a line such as .ads. or -banner.gif is a part of any URL.
	name := fields[0]
	if adblock && (!strings.Contains(name, ".") || strings.Trim(name, "._-*") != name) {
		return false
	}
	return b.add(name, true)
}

// stopsVisits reports whether an Adblock rule with these options applies to every visit,
// and not only to, say, scripts or the requests that other sites make.
func stopsVisits(options string) bool {
	pages, parts := false, false
	for option := range strings.SplitSeq(strings.ToLower(options), ",") {
		switch name, _, _ := strings.Cut(option, "="); name {
		case "", "important", "reason":
		case "all", "doc", "document":
			pages = true
		case "popup", "script", "image", "frame", "subdocument", "xhr", "xmlhttprequest":
			parts = true
		default:
			return false
		}
	}
	return pages || !parts
}

// addHostsLine reads a line of a hosts file. Those also name the machine itself, as
// localhost or broadcasthost, and none of that is a block.
func (b blocklist) addHostsLine(address string, names []string) bool {
	if !slices.Contains([]string{"0", "0.0.0.0", "127.0.0.1", "::", "::1"}, address) {
		_, err := netip.ParseAddr(address) // of a real server, as in "192.168.1.5 nas.example"
		return err == nil
	}
	for _, name := range names {
		_, err := netip.ParseAddr(name)
		own := err == nil || !strings.Contains(name, ".") || strings.Contains(strings.ToLower(name), ".localdomain")
		if !own && !b.add(name, true) {
			return false
		}
	}
	return true
}

// add reports whether entry is a host. An exception outranks a block of the same host.
func (b blocklist) add(entry string, block bool) bool {
	host, ok := blockedHost(entry)
	if _, listed := b[host]; ok && (!listed || !block) {
		b[strings.Clone(host)] = block
	}
	return ok
}

func blockedHost(entry string) (string, bool) {
	if plainHost.MatchString(entry) {
		return entry, true
	}
	if ip, err := netip.ParseAddr(strings.Trim(entry, "[]")); err == nil {
		return ip.Unmap().String(), true
	}
	entry = strings.TrimPrefix(strings.TrimPrefix(entry, "*."), ".") // subdomains are covered anyway
	u, err := parseHTTP("http://" + entry)
	if err != nil || strings.ContainsAny(entry, "/\\?@:") {
		return "", false
	}
	return hostOf(u), hostName.MatchString(strings.TrimSuffix(u.Hostname(), "."))
}

// covers reports whether host is blocked. The nearest domain that is listed decides.
func (b blocklist) covers(host string) bool {
	for more := true; more; _, host, more = strings.Cut(host, ".") {
		if block, listed := b[host]; listed {
			return block
		}
	}
	return false
}
