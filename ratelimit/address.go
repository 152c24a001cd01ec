package ratelimit

import (
	"cmp"
	"net/http"
	"net/netip"
	"slices"
)

// MaxHops is the most entries of a forwarding header that are read, from its end.
const MaxHops = 32

// KeyFunc names the budget that a request is charged to. An error refuses the
// request with status 400.
type KeyFunc func(*http.Request) (string, error)

// AddressKeyOptions configures [NewAddressKey].
type AddressKeyOptions struct {
	// TrustedProxies are the peers whose forwarding header is believed. With
	// none, the header is ignored, since any client can write one.
	TrustedProxies []netip.Prefix
	// TrustUnixSocket also believes a peer that has no IP address.
	TrustUnixSocket bool
	// Header is the one header that those proxies set or append to: "Forwarded"
	// (RFC 7239), or any that lists addresses. Empty means "X-Forwarded-For".
	Header string
	// IPv6Bits is how many leading bits of an IPv6 address name a client. 0 means
	// 64, because one subscriber commonly has a whole /64.
	IPv6Bits int
	// NAT64Prefixes lists the prefixes that your own translators put before the
	// addresses of IPv4 clients (RFC 6052). Each is 32, 40, 48, 56, 64 or 96 bits
	// long. The well-known prefix, 64:ff9b::/96, need not be listed.
	NAT64Prefixes []netip.Prefix
}

// NewAddressKey returns a KeyFunc that names the client by its address, such as
// "192.0.2.1" or "2001:db8::/64". All peers without an IP address share the key
// "unknown". It never fails.
//
// An IPv4 client has one key however it arrives: directly, as an IPv4-mapped or
// IPv4-compatible address, or through NAT64, SIIT, 6to4 or Teredo.
//
// Behind trusted proxies, the client is the last address in the header that is
// not one of them; what stands before it is the client's own claim. If an entry
// cannot be read, the request is charged to the proxy that wrote it.
func NewAddressKey(opts *AddressKeyOptions) (KeyFunc, error) {
	o, err := cmp.Or(opts, &AddressKeyOptions{}).resolve()
	if err != nil {
		return nil, err
	}
	return func(r *http.Request) (string, error) { return o.key(o.client(r)), nil }, nil
}

// resolve returns a checked copy with the defaults filled in.
func (o AddressKeyOptions) resolve() (AddressKeyOptions, error) {
	o.Header = http.CanonicalHeaderKey(cmp.Or(o.Header, "X-Forwarded-For"))
	o.IPv6Bits = cmp.Or(o.IPv6Bits, 64)
	o.TrustedProxies = slices.Clone(o.TrustedProxies)
	o.NAT64Prefixes = slices.Clone(o.NAT64Prefixes)

	if o.IPv6Bits < 0 || o.IPv6Bits > 128 {
		return o, invalidf("IPv6Bits %d is outside 0 to 128", o.IPv6Bits)
	}
	for i, p := range o.TrustedProxies {
		if p.Addr().Is4In6() { // peers' addresses are unmapped, so these must be too
			p = netip.PrefixFrom(p.Addr().Unmap(), p.Bits()-96)
		}
		if !p.IsValid() {
			return o, invalidf("trusted proxy %v is not a network", o.TrustedProxies[i])
		}
		o.TrustedProxies[i] = p
	}
	for _, p := range o.NAT64Prefixes {
		if !p.Addr().Is6() || !slices.Contains(nat64PrefixBits, p.Bits()) {
			return o, invalidf("NAT64 prefix %v is not an IPv6 network of one of the lengths %v", p, nat64PrefixBits)
		}
	}
	return o, checkName(o.Header)
}

func (o *AddressKeyOptions) key(client netip.Addr) string {
	if !client.IsValid() {
		return "unknown"
	}
	if client.Is4() {
		return client.String()
	}
	if ipv4, ok := embeddedIPv4(client, o.NAT64Prefixes); ok {
		return ipv4.String()
	}
	if localNAT64.Contains(client) {
		// The IPv4 address is in there, at a place that only the operator knows.
		return client.String()
	}
	return netip.PrefixFrom(client, o.IPv6Bits).Masked().String()
}
