package ff1_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/ff1"
)

// BenchmarkBundle shows what encrypting in batches gains.
func BenchmarkBundle(b *testing.B) {
	c, err := ff1.New(make([]byte, 16), nil, 62, 7)
	require.NoError(b, err)
	numbers := make([]uint64, 1000)
	b.Run("one by one", func(b *testing.B) {
		for b.Loop() {
			for i, n := range numbers {
				numbers[i], _ = c.Join(c.Encrypt(c.Split(n)))
			}
		}
	})
	b.Run("in batches", func(b *testing.B) {
		for b.Loop() {
			c.EncryptAll(numbers)
		}
	})
}
