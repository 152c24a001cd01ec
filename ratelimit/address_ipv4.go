package ratelimit

import (
	"net/netip"
	"slices"
)

// Keying an IPv6 client by its /64 goes wrong when the address stands for an IPv4
// client. A translator puts every such client in one /64, so they would share a
// budget, and 6to4 gives each of them 65,536 /64s, so they would have that many.
//
// ISATAP is left out. Its IPv4 address lies in the half that a host chooses for
// itself, so believing it would give any host as many budgets as it likes.

var (
	wellKnownNAT64 = netip.MustParsePrefix("64:ff9b::/96")    // RFC 6052
	localNAT64     = netip.MustParsePrefix("64:ff9b:1::/48")  // RFC 8215
	siit           = netip.MustParsePrefix("::ffff:0:0:0/96") // RFC 2765
	ipv4Compatible = netip.MustParsePrefix("::/96")           // RFC 4291
	sixToFour      = netip.MustParsePrefix("2002::/16")       // RFC 3056
	teredo         = netip.MustParsePrefix("2001::/32")       // RFC 4380

	nat64PrefixBits = []int{32, 40, 48, 56, 64, 96}
)

// embeddedIPv4 returns the IPv4 client that an IPv6 address stands for, if any.
func embeddedIPv4(addr netip.Addr, nat64Prefixes []netip.Prefix) (netip.Addr, bool) {
	b := addr.As16()
	for _, p := range nat64Prefixes {
		if p.Contains(addr) && p.Bits() < 96 {
			// The IPv4 address follows the prefix, but skips byte 8, which is reserved.
			rest := slices.Delete(b[:], 8, 9)[p.Bits()/8:]
			return netip.AddrFrom4([4]byte(rest)), true
		}
		if p.Contains(addr) {
			return netip.AddrFrom4([4]byte(b[12:])), true
		}
	}
	switch {
	case wellKnownNAT64.Contains(addr), siit.Contains(addr):
		return netip.AddrFrom4([4]byte(b[12:])), true
	case ipv4Compatible.Contains(addr) && b[12] != 0: // not :: or ::1
		return netip.AddrFrom4([4]byte(b[12:])), true
	case sixToFour.Contains(addr):
		return netip.AddrFrom4([4]byte(b[2:6])), true
	case teredo.Contains(addr): // which inverts the client's bits
		return netip.AddrFrom4([4]byte{^b[12], ^b[13], ^b[14], ^b[15]}), true
	}
	return netip.Addr{}, false
}
