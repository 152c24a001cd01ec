package workload

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// MaxRecords and MaxInputBytes are too large to reach, so the bounds are tried at 100 lines.
func TestInputBounds(t *testing.T) {
	full := strings.Repeat("1 2\n", 100)
	ignore := func(line) error { return nil }
	for text, want := range map[string]error{full: nil, full + "\n": ErrInvalid, strings.Repeat(full, 1000): ErrInvalid} {
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		_, err := io.WriteString(w, text)
		require.NoError(t, err)
		require.NoError(t, w.Close())
		for _, input := range []string{text, zipped.String()} {
			require.ErrorIs(t, eachLine(t.Context(), strings.NewReader(input), 100, MaxInputBytes, ignore), want)
			require.ErrorIs(t, eachLine(t.Context(), strings.NewReader(input), MaxRecords, int64(len(full)), ignore), want)
		}
	}
}
