package bounds_test

import (
	"context"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/testkit/bounds"
	"github.com/gathuni/gathuni/kgs"
	"github.com/gathuni/gathuni/ratelimit"
)

func TestMaxHops(t *testing.T) {
	key := must(ratelimit.NewAddressKey(&ratelimit.AddressKeyOptions{TrustedProxies: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}}))
	const client, proxy = "192.0.2.1", "10.0.0.2"
	for hops, want := range map[int]string{ratelimit.MaxHops: client, ratelimit.MaxHops + 1: proxy, 1_000_000: proxy} {
		r := &http.Request{RemoteAddr: "10.0.0.1:1", Header: http.Header{"X-Forwarded-For": {client + strings.Repeat(","+proxy, hops-1)}}}
		require.Equal(t, must(key(&http.Request{RemoteAddr: want + ":1"})), must(key(r)), "%d hops", hops)
	}
}

func TestMaxAttempts(t *testing.T) {
	hasher := must(kgs.NewHasher(nil))
	for firstFree, want := range map[int]error{kgs.MaxAttempts: nil, kgs.MaxAttempts + 1: kgs.ErrExhausted, huge: kgs.ErrExhausted} {
		tried := 0
		require.ErrorIs(t, bounds.Err(hasher.Insert(t.Context(), "text", func(context.Context, string) error {
			if tried++; tried < firstFree {
				return kgs.ErrTaken
			}
			return nil
		})), want)
		require.Equal(t, kgs.MaxAttempts, tried)
	}
}
