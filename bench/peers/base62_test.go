package peers

import (
	"math/rand/v2"
	"testing"
	"unsafe"

	jxskiss "github.com/jxskiss/base62"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/base62"
	"github.com/gathuni/gathuni/bench/harness"
)

type base62Peer struct{ encoding *jxskiss.Encoding }

func (p base62Peer) Append(dst []byte, n uint64) []byte { return p.encoding.AppendUint(dst, n) }

// Decode spares the peer, which reads bytes, a copy of the code.
func (p base62Peer) Decode(code string) (uint64, error) {
	return p.encoding.ParseUint(unsafe.Slice(unsafe.StringData(code), len(code)))
}

func BenchmarkBase62(b *testing.B) {
	peer := base62Peer{jxskiss.NewEncoding(base62.Alphabet)}
	// It reads an empty code as 0, and lets a large one wrap round.
	harness.Bench(b, harness.ForBase62("jxskiss", peer, &harness.Base62Options{ValidCodesOnly: true}))
}

// An item is a byte. Changing the base of one big number is not linear work.
func BenchmarkGrowthBase62(b *testing.B) {
	scaleUp(b, "base62-bytes", 1000, func(b *testing.B, n int) func() {
		data := make([]byte, n)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data) // never fails
		return func() {
			back, err := base62.DecodeBytes(base62.EncodeBytes(data))
			require.NoError(b, err)
			require.Equal(b, data, back)
		}
	})
}
