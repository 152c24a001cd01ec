package ratelimit

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

func (o *AddressKeyOptions) trusts(addr netip.Addr) bool {
	if !addr.IsValid() {
		return o.TrustUnixSocket
	}
	return slices.ContainsFunc(o.TrustedProxies, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// client walks back from the peer for as long as each hop is trusted. It splits
// from the right, so nothing that a client wrote changes how later entries read.
func (o *AddressKeyOptions) client(r *http.Request) netip.Addr {
	addr := parseAddress(r.RemoteAddr)
	hops := 0
	for _, line := range slices.Backward(r.Header[o.Header]) {
		for line != "" {
			hops++
			if hops > MaxHops || !o.trusts(addr) {
				return addr
			}
			comma := strings.LastIndexByte(line, ',')
			entry := strings.TrimSpace(line[comma+1:])
			line = line[:max(comma, 0)]
			if entry == "" {
				continue
			}
			if o.Header == "Forwarded" {
				entry = forwardedFor(entry)
			}
			next := parseAddress(entry)
			if !next.IsValid() {
				return addr
			}
			addr = next
		}
	}
	return addr
}

// forwardedFor returns the "for" parameter of one RFC 7239 element, or "" if the
// element is ambiguous, as when a quoted host has a separator inside it.
func forwardedFor(element string) (node string) {
	for pair := range strings.SplitSeq(element, ";") {
		if strings.Count(pair, `"`)%2 != 0 || strings.Contains(pair, `\`) {
			return ""
		}
		name, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
		if !strings.EqualFold(name, "for") {
			continue
		}
		if node != "" { // a second one
			return ""
		}
		node = strings.Trim(value, `"`)
	}
	return node
}

// parseAddress reads an IP address with or without a port, or returns the zero Addr.
func parseAddress(s string) netip.Addr {
	if rest, ok := strings.CutPrefix(s, "["); ok {
		s, _, _ = strings.Cut(rest, "]")
	} else if strings.Count(s, ":") == 1 {
		s, _, _ = strings.Cut(s, ":")
	}
	addr, _ := netip.ParseAddr(s)
	return addr.Unmap().WithZone("")
}
