package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Both host and site are top-level domains, so a header read as an entry would block one.
func TestABlocklistsHeaderBlocksNothing(t *testing.T) {
	for _, header := range []string{"host", "# exported today\nSite", "domain"} {
		list, err := readBlocklist(strings.NewReader(header + "\nbad.example\n"))
		require.NoError(t, err)
		require.Equal(t, blocklist{"bad.example": true}, list)
	}
	list, err := readBlocklist(strings.NewReader("*.host\n"))
	require.NoError(t, err)
	require.True(t, list.covers("any.host"))
}

func TestBlocklistFile(t *testing.T) {
	for _, text := range []string{
		"a.example\nb.example",
		"\ufeffa.example\r\n\r\nb.example\r\n",
		"127.0.0.1 localhost\n127.0.0.1\tlocalhost.localdomain local\n127.0.1.1 laptop.example\n255.255.255.255 broadcasthost\n" +
			"::1 ip6-localhost ip6-loopback\nfe80::1%lo0 localhost\nff02::1 ip6-allnodes\n0.0.0.0 0.0.0.0\n192.168.1.5 nas.example\n" +
			"## ads\n0.0.0.0 a.example B.example#tracker\n:: a.example",
		"[Adblock Plus 2.0]\n! Title: generated\n||a.example^\n||B.example^$document,popup\n",
		"! Title: generated\na.example\n||b.example^$all\n",
		"a.example\ngood.example##.banner\nb.example ## phishing\n",
		"\"host\",\n\"a.example\",\n,\nb.example;\n",
		"a.example\rb.example\r",
		"# hosts\n  A.Example.  # phishing\n*.b.example\t\n",
		"\xff\xfe" + strings.Join(strings.Split("a.example\r\nb.example", ""), "\x00") + "\x00", // UTF-16
	} {
		list, err := readBlocklist(strings.NewReader(text))
		require.NoError(t, err, "%q", text)
		assert.Equal(t, blocklist{"a.example": true, "b.example": true}, list, "%q", text)
	}
	for _, line := range []string{"https://b.example/", "b.example/path", "b.example:80", "b.example,c.example", "b.example\tc.example", "0.0.0.0 b.example/path", "b.example 0.0.0.0", "b.*", ".", "0.."} {
		_, err := readBlocklist(strings.NewReader("a.example\n" + line))
		assert.ErrorContains(t, err, "line 2", line)
	}
}

func TestAdblockRulesForLessThanAHostBlockNothing(t *testing.T) {
	list, err := readBlocklist(strings.NewReader(`||bad.example^
		good.example##.banner
		good.example,other.example#@#.ad
		good.example#?#div:has(> .ad)
		good.example#$#body { color: red }
		good.example##+js(abort-on-property-read, ads)
		##.banner
		||good.example/ads/
		||good.example^$third-party
		||good.example^$script
		||good.example^$popup
		||good.example^$doc,domain=other.example
		||good.example^$badfilter
		||good.*^
		||example^
		@@||bad.example^$script
		/banner/*/ad.js
		.example.
		.example
		-good.example
		example`))
	require.NoError(t, err)
	assert.Equal(t, blocklist{"bad.example": true}, list)
}

func TestAdblockExceptions(t *testing.T) {
	list, err := readBlocklist(strings.NewReader("@@||fine.example^\n||fine.example^\n||pages.example^\n@@||help.pages.example^\n"))
	require.NoError(t, err)
	for host, want := range map[string]bool{"fine.example": false, "a.pages.example": true, "www.help.pages.example": false} {
		assert.Equal(t, want, list.covers(host), host)
	}
}
