package ff1_test

import (
	"encoding/hex"
	"encoding/json"
	"math"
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

func halves(x []int, radix int) ff1.Halves {
	middle := len(x) / 2
	return ff1.Halves{Left: num(x[:middle], radix).Uint64(), Right: num(x[middle:], radix).Uint64()}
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
	require.Equal(t, halves(ct, radix), c.Encrypt(halves(pt, radix)))
	require.Equal(t, halves(pt, radix), c.Decrypt(halves(ct, radix)))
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
			require.Equal(t, c.Split(images[i]), c.Encrypt(c.Split(n)))
			require.Equal(t, c.Split(n), c.Decrypt(c.Split(images[i])))
		}
	})
}

// 42^11 fits in a uint64, but 42^6 does not fit in 32 bits.
func TestEncryptAllWithWideHalves(t *testing.T) {
	key := make([]byte, 16)
	c, err := ff1.New(key, nil, 42, 11)
	require.NoError(t, err)
	numbers := []uint64{1 << 58}
	want := slowFF1(key, nil, 42, str(new(big.Int).SetUint64(numbers[0]), 42, 11), false)
	c.EncryptAll(numbers)
	require.Equal(t, num(want, 42).Uint64(), numbers[0])
}

// checkPermutation compares the permutation of one alphabet and width with the slow twin.
func checkPermutation(t *rapid.T, alphabet kgs.Alphabet, width int) {
	key := rapid.SliceOfN(rapid.Byte(), 16, 16).Draw(t, "key")
	p, err := alphabet.NewPermutation(key, width)
	require.NoError(t, err)
	radix := len(alphabet)
	largest := uint64(math.MaxUint64)
	lastString := num(slices.Repeat([]int{radix - 1}, width), radix)
	if lastString.IsUint64() {
		largest = lastString.Uint64()
	}
	for _, n := range []uint64{0, rapid.Uint64Max(largest).Draw(t, "n"), largest} {
		code, err := p.Code(n)
		require.NoError(t, err)
		want := slowFF1(key, nil, radix, str(new(big.Int).SetUint64(n), radix, width), false)
		require.Equal(t, want, numerals(string(alphabet), code))
		back, err := p.Number(code)
		require.NoError(t, err)
		require.Equal(t, n, back)
	}
}

func TestPermutationIsFF1InRadix62(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for width := kgs.MinWidth; width <= base62.MaxLen; width++ {
			checkPermutation(t, kgs.Base62, width)
		}
	})
}

func TestPermutationHoldsAnyUint64InEveryRadix(t *testing.T) {
	const visible = base62.Alphabet + "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
	rapid.Check(t, func(t *rapid.T) {
		radix := rapid.IntRange(2, len(visible)).Draw(t, "radix")
		width := 0
		for n := uint64(math.MaxUint64); n > 0; n /= uint64(radix) {
			width++
		}
		checkPermutation(t, kgs.Alphabet(visible[:radix]), width)
		checkPermutation(t, kgs.Alphabet(visible[:radix]), width-1)
	})
}

func TestPermutationRefusesTheCodeOfANumberPast64Bits(t *testing.T) {
	key := make([]byte, 16)
	p, err := kgs.NewPermutation(key, 11)
	require.NoError(t, err)
	for _, plain := range []string{"lYGhA16ahyg", "ZZZZZZZZZZZ"} { // 2^64, and the last string
		var code []byte
		for _, numeral := range slowFF1(key, nil, 62, numerals(base62.Alphabet, plain), false) {
			code = append(code, base62.Alphabet[numeral])
		}
		_, err := p.Number(string(code))
		require.ErrorIs(t, err, kgs.ErrInvalid)
	}
}
