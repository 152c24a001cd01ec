package ff1_test

import (
	"encoding/hex"
	"encoding/json"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gathuni/gathuni/base62"
	"github.com/gathuni/gathuni/internal/ff1"
	"github.com/gathuni/gathuni/internal/testkit/publicdata"
	"github.com/gathuni/gathuni/kgs"
)

func numerals(alphabet, s string) []int {
	x := make([]int, len(s))
	for i := range x {
		x[i] = strings.IndexByte(alphabet, s[i])
	}
	return x
}

// checkVector runs a vector both ways through the slow twin, and through the
// cipher if it is short enough. It returns 1 if it was.
func checkVector(t *testing.T, alphabet, keyHex, tweakHex, plaintext, ciphertext string) int {
	t.Helper()
	key, err := hex.DecodeString(keyHex)
	require.NoError(t, err)
	tweak, err := hex.DecodeString(tweakHex)
	require.NoError(t, err)
	radix, pt, ct := len(alphabet), numerals(alphabet, plaintext), numerals(alphabet, ciphertext)
	require.Equal(t, ct, slowFF1(key, tweak, radix, pt, false))
	require.Equal(t, pt, slowFF1(key, tweak, radix, ct, true))

	c, err := ff1.New(key, tweak, radix, len(pt))
	if err != nil {
		return 0
	}
	n := []uint64{num(pt, radix).Uint64()}
	require.Equal(t, n[0], c.Decrypt(num(ct, radix).Uint64()))
	n[0] = c.Encrypt(n[0])
	require.Equal(t, num(ct, radix).Uint64(), n[0])
	return 1
}

func TestNISTSamples(t *testing.T) {
	rows, short := publicdata.CSV(t, "vectors/ff1-nist-samples.csv"), 0
	for _, row := range rows {
		radix, err := strconv.Atoi(row["radix"])
		require.NoError(t, err)
		short += checkVector(t, base62.Alphabet[:radix], row["key_hex"], row["tweak_hex"], row["plaintext"], row["ciphertext"])
	}
	require.Len(t, rows, 9)
	require.Equal(t, 6, short)
}

func TestACVPVectors(t *testing.T) {
	var file struct {
		TestGroups []struct {
			Alphabet string
			Tests    []struct{ Key, Tweak, PT, CT string }
		}
	}
	require.NoError(t, json.NewDecoder(publicdata.Open(t, "vectors/ff1-acvp.json")).Decode(&file))
	all, short := 0, 0
	for _, group := range file.TestGroups {
		for _, v := range group.Tests {
			all++
			short += checkVector(t, group.Alphabet, v.Key, v.Tweak, v.PT, v.CT)
		}
	}
	require.Equal(t, 750, all)
	t.Logf("%d were short enough for the cipher", short)
}

func TestCipherMatchesSlowTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.SliceOfN(rapid.Byte(), 32, 32).Draw(t, "key")[:8*rapid.IntRange(2, 4).Draw(t, "words")]
		tweak := rapid.SliceOfN(rapid.Byte(), 0, 40).Draw(t, "tweak")
		radix, length := rapid.IntRange(16, 84).Draw(t, "radix"), rapid.IntRange(5, 10).Draw(t, "length")
		c, err := ff1.New(key, tweak, radix, length)
		require.NoError(t, err)
		largest := num(slices.Repeat([]int{radix - 1}, length), radix).Uint64()
		count := rapid.IntRange(0, 70).Draw(t, "count")
		plain := rapid.SliceOfN(rapid.Uint64Max(largest), count, count).Draw(t, "numbers")
		images := slices.Clone(plain)
		c.EncryptAll(images)
		for i, n := range plain {
			want := slowFF1(key, tweak, radix, str(new(big.Int).SetUint64(n), radix, length), false)
			require.Equal(t, num(want, radix).Uint64(), images[i])
			require.Equal(t, images[i], c.Encrypt(n))
			require.Equal(t, n, c.Decrypt(images[i]))
		}
	})
}

func TestPermutationIsFF1InRadix62(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.SliceOfN(rapid.Byte(), 16, 16).Draw(t, "key")
		x := rapid.SliceOfN(rapid.IntRange(0, 61), kgs.MinWidth, kgs.MaxWidth).Draw(t, "digits")
		p, err := kgs.NewPermutation(key, len(x))
		require.NoError(t, err)
		code, err := p.Code(num(x, 62).Uint64())
		require.NoError(t, err)
		require.Equal(t, slowFF1(key, nil, 62, x, false), numerals(base62.Alphabet, code))
	})
}
