package base62_test

import (
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gathuni/gathuni/base62"
)

// slowEncode128 leaves the work to math/big, whose digits are those of the package.
func slowEncode128(n *big.Int) string { return fmt.Sprintf("%022s", n.Text(62)) }

func Test128BitsMatchSlowTwin(t *testing.T) {
	check := func(t require.TestingT, n *big.Int) {
		b := [16]byte(n.FillBytes(make([]byte, 16)))
		require.Equal(t, slowEncode128(n), base62.Encode128(b))
		for _, e := range []*base62.Encoding{base62.Std, base62.UpperFirst} {
			got, err := e.Decode128(e.Encode128(b))
			require.NoError(t, err)
			require.Equal(t, b, got)
		}
	}
	for _, factor := range []int64{2, 62} {
		for power := big.NewInt(1); power.BitLen() <= 128; power.Mul(power, big.NewInt(factor)) {
			check(t, power)
			check(t, new(big.Int).Sub(power, big.NewInt(1)))
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		check(t, new(big.Int).SetBytes(rapid.SliceOfN(rapid.Byte(), 16, 16).Draw(t, "bytes")))
	})
}

func TestDecode128OverflowsJustPastTheLargestNumber(t *testing.T) {
	tooLarge := new(big.Int).Lsh(big.NewInt(1), 128)
	largest, err := base62.Decode128(slowEncode128(new(big.Int).Sub(tooLarge, big.NewInt(1))))
	require.NoError(t, err)
	require.Equal(t, strings.Repeat("\xff", 16), string(largest[:]))
	for _, code := range []string{slowEncode128(tooLarge), "8" + strings.Repeat("0", 21), strings.Repeat("Z", 22)} {
		got, err := base62.Decode128(code)
		require.ErrorIs(t, err, base62.ErrOverflow, code)
		require.Zero(t, got)
	}
}

func TestDecode128RefusesBadText(t *testing.T) {
	for _, length := range []int{0, 21, 23} {
		_, err := base62.Decode128(strings.Repeat("0", length))
		require.ErrorIs(t, err, base62.ErrInvalid)
	}
	for at := range 22 {
		_, err := base62.Decode128(strings.Repeat("0", at) + "-" + strings.Repeat("0", 21-at))
		require.Equal(t, &base62.CharError{Char: "-", Offset: at}, err)
	}
}
