package main

import (
	"strings"
	"testing"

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
