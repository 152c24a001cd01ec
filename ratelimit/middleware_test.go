package ratelimit_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/ratelimit"
)

var noContent = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })

func serve(h http.Handler, peer, target string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, target, nil)
	r.RemoteAddr = peer
	h.ServeHTTP(w, r)
	return w
}

func TestMappedAddressesCountAsIPv4(t *testing.T) {
	l := must(ratelimit.New(ratelimit.Limit{Count: 1, Per: year}, nil))
	h := must(ratelimit.NewMiddleware(l, nil))(noContent)
	var got []int
	for _, peer := range []string{"[::ffff:192.0.2.1]:1", "[::ffff:192.0.2.2]:1", "192.0.2.1:2", "[2001:db8::1]:1", "[2001:db8::2]:1"} {
		got = append(got, serve(h, peer, "/").Code)
	}
	require.Equal(t, []int{204, 204, 429, 204, 429}, got)
}

func TestEmbeddedIPv4Clients(t *testing.T) {
	key := must(ratelimit.NewAddressKey(&ratelimit.AddressKeyOptions{
		TrustedProxies: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")},
	}))
	for peer, want := range map[string]string{
		"64:ff9b::192.0.2.1":                   "192.0.2.1", // NAT64
		"64:ff9b::192.0.2.2":                   "192.0.2.2",
		"::ffff:0:192.0.2.1":                   "192.0.2.1",  // SIIT
		"::192.0.2.1":                          "192.0.2.1",  // IPv4-compatible
		"2002:c000:201:7::1":                   "192.0.2.1",  // 6to4
		"2001:0:4136:e378:8000:63bf:3fff:fdd2": "192.0.2.45", // Teredo
		"64:ff9b:1::192.0.2.1":                 "64:ff9b:1::c000:201",
		"64:ff9b:1:c000:2:100::":               "64:ff9b:1:c000:2:100::",
		"2001:db8::5efe:192.0.2.1":             "2001:db8::/64", // ISATAP, which any host can imitate
		"::1":                                  "::/64",
		"2002:a00:1::1":                        "10.0.0.1", // and is no trusted proxy
	} {
		direct := &http.Request{RemoteAddr: "[" + peer + "]:1", Header: http.Header{"X-Forwarded-For": {"203.0.113.9"}}}
		assert.Equal(t, want, must(key(direct)), peer)
		proxied := &http.Request{RemoteAddr: "10.0.0.9:1", Header: http.Header{"X-Forwarded-For": {peer}}}
		assert.Equal(t, want, must(key(proxied)), peer)
	}
}

func TestOwnNAT64Prefixes(t *testing.T) {
	for prefix, peer := range map[string]string{
		"2001:db8::/32":         "2001:db8:c000:221::",
		"2001:db8:100::/40":     "2001:db8:1c0:2:21::",
		"2001:db8:122::/48":     "2001:db8:122:c000:2:2100::",
		"2001:db8:122:300::/56": "2001:db8:122:3c0:0:221::",
		"2001:db8:122:344::/64": "2001:db8:122:344:c0:2:2100::",
		"2001:db8:122:344::/96": "2001:db8:122:344::192.0.2.33",
		"64:ff9b:1:fffe::/96":   "64:ff9b:1:fffe::192.0.2.33",
	} {
		key := must(ratelimit.NewAddressKey(&ratelimit.AddressKeyOptions{NAT64Prefixes: []netip.Prefix{netip.MustParsePrefix(prefix)}}))
		assert.Equal(t, "192.0.2.33", must(key(&http.Request{RemoteAddr: "[" + peer + "]:1"})), prefix)
	}
	for _, bad := range []netip.Prefix{{}, netip.MustParsePrefix("10.0.0.1/32"), netip.MustParsePrefix("2001:db8::/72")} {
		_, err := ratelimit.NewAddressKey(&ratelimit.AddressKeyOptions{NAT64Prefixes: []netip.Prefix{bad}})
		assert.ErrorIs(t, err, ratelimit.ErrInvalid, bad)
	}
}

func TestAddressKey(t *testing.T) {
	const proxy = "10.0.0.1:80"
	for _, c := range []struct{ peer, header, lines, want string }{
		{"192.0.2.1:5", "X-Forwarded-For", "198.51.100.1", "192.0.2.1"},
		{"[fe80::1%eth0]:5", "X-Forwarded-For", "", "fe80::/64"},
		{"@", "X-Forwarded-For", "198.51.100.1", "unknown"},
		{proxy, "X-Forwarded-For", "203.0.113.9, 198.51.100.1:77,, 10.0.0.2", "198.51.100.1"},
		{proxy, "X-Forwarded-For", "203.0.113.9\n2001:db8::7\n::ffff:10.0.0.2", "2001:db8::/64"},
		{proxy, "X-Forwarded-For", "203.0.113.9, nonsense", "10.0.0.1"},
		{proxy, "X-Forwarded-For", "203.0.113.9" + strings.Repeat(",10.0.0.3", 1000), "10.0.0.3"},
		{proxy, "x-real-ip", "198.51.100.1", "198.51.100.1"},
		{proxy, "Forwarded", `for="open, For="[2001:db8::1]:4711";proto=https`, "2001:db8::/64"},
		{proxy, "Forwarded", `for=198.51.100.1;host="a,for=203.0.113.9;b"`, "10.0.0.1"},
		{proxy, "Forwarded", `for=_hidden`, "10.0.0.1"},
	} {
		key := must(ratelimit.NewAddressKey(&ratelimit.AddressKeyOptions{
			TrustedProxies: []netip.Prefix{netip.MustParsePrefix("::ffff:10.0.0.0/104")}, Header: c.header,
		}))
		r := &http.Request{RemoteAddr: c.peer, Header: http.Header{http.CanonicalHeaderKey(c.header): strings.Split(c.lines, "\n")}}
		require.Equal(t, c.want, must(key(r)), c.lines)
	}
	key := must(ratelimit.NewAddressKey(&ratelimit.AddressKeyOptions{TrustUnixSocket: true, IPv6Bits: 48}))
	require.Equal(t, "2001:db8:1::/48", must(key(&http.Request{Header: http.Header{"X-Forwarded-For": {"2001:db8:1:2::3"}}})))

	for _, o := range []ratelimit.AddressKeyOptions{{IPv6Bits: 129}, {Header: "a b"}, {TrustedProxies: []netip.Prefix{{}}}} {
		_, err := ratelimit.NewAddressKey(&o)
		require.ErrorIs(t, err, ratelimit.ErrInvalid)
	}
}

func TestHeaders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := must(ratelimit.New(ratelimit.Limit{Count: 100, Per: time.Minute}, &ratelimit.Options{
			Name: "api", Also: []ratelimit.Rule{{Limit: ratelimit.Limit{Count: 500, Per: 100 * time.Millisecond}}},
		}))
		h := must(ratelimit.NewMiddleware(l, &ratelimit.MiddlewareOptions{Cost: func(*http.Request) int { return 50 }}))(noContent)
		require.Equal(t, http.Header{
			"Ratelimit-Policy": {`"api";q=100;w=60, "api-2";q=5000;w=1`},
			"Ratelimit":        {`"api";r=50;t=30, "api-2";r=450;t=1`},
		}, serve(h, "192.0.2.1:1", "/").Header())
		serve(h, "192.0.2.1:1", "/")
		time.Sleep(500 * time.Millisecond)
		w := serve(h, "192.0.2.1:1", "/")
		require.Equal(t, http.StatusTooManyRequests, w.Code)
		require.Equal(t, "30", w.Header().Get("Retry-After"))
		require.Equal(t, `"api";r=0;t=30, "api-2";r=500;t=0`, w.Header().Get("RateLimit"))
	})
}

func TestRefusals(t *testing.T) {
	store, limit := &remote{}, ratelimit.Limit{Count: 1, Per: year}
	g := must(ratelimit.NewGroup([]ratelimit.Rule{{Name: "user", Limit: limit}, {Name: "address", Limit: limit}},
		&ratelimit.GroupOptions{Name: "api", Store: store}))
	user := func(r *http.Request) (string, error) {
		if r.URL.Path == "/" {
			return "", errors.New("no user")
		}
		return r.URL.Path, nil
	}
	var last ratelimit.Refusal
	h := must(ratelimit.NewGroupMiddleware(g, []ratelimit.KeyFunc{user, nil}, &ratelimit.MiddlewareOptions{
		Refuse: func(w http.ResponseWriter, _ *http.Request, why ratelimit.Refusal) {
			last = why
			w.WriteHeader(why.Status)
		},
	}))(noContent)

	require.Equal(t, 204, serve(h, "192.0.2.1:1", "/jamal").Code)
	require.Equal(t, 429, serve(h, "192.0.2.1:1", "/rafiq").Code)
	require.Equal(t, "address", last.Rule)
	require.Equal(t, 204, serve(h, "192.0.2.2:1", "/rafiq").Code)
	require.Equal(t, 400, serve(h, "192.0.2.3:1", "/").Code)
	require.Equal(t, 400, serve(h, "192.0.2.3:1", "/"+strings.Repeat("x", ratelimit.MaxKeyBytes)).Code)
	store.err = errDown
	w := serve(h, "192.0.2.3:1", "/trisha")
	require.Equal(t, 503, w.Code)
	require.Equal(t, "1", w.Header().Get("Retry-After"))
	require.ErrorIs(t, last.Err, errDown)
}
