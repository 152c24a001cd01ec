package kgs_test

import (
	"context"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/kgs"
)

const (
	decimal   kgs.Alphabet = "0123456789"
	crockford kgs.Alphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
)

func TestEveryMethodUsesTheWholeAlphabetAndNothingElse(t *testing.T) {
	const count = 500
	for alphabet, width := range map[kgs.Alphabet]int{kgs.Readable: 12, decimal: 17, "ab": 59, kgs.Base62[:42]: 11} {
		ranges := must(kgs.NewRanges(kgs.NewMemoryRangeStore(), secret,
			&kgs.RangesOptions{Alphabet: alphabet, Width: width}))
		sequential := must(kgs.NewRanges(kgs.NewMemoryRangeStore(), nil,
			&kgs.RangesOptions{Alphabet: alphabet, Width: width, Sequential: true}))
		pool := must(kgs.NewPool(kgs.NewMemoryPoolStore(), &kgs.PoolOptions{Alphabet: alphabet, Width: width}))
		hasher := must(kgs.NewHasher(&kgs.HasherOptions{Alphabet: alphabet, Width: width}))
		permutation := must(alphabet.NewPermutation(secret, width))
		made := map[string][]string{
			"ranges":     must(ranges.Bundle(t.Context(), count)),
			"sequential": must(sequential.Bundle(t.Context(), count)),
			"pool":       must(pool.Bundle(t.Context(), count)),
		}
		for n := range count {
			made["hasher"] = append(made["hasher"], hasher.Code(strconv.Itoa(n), 0))
			made["permutation"] = append(made["permutation"], must(permutation.Code(uint64(n))))
		}
		require.Equal(t, made["permutation"], made["ranges"])
		for method, keys := range made {
			distinct := make(map[string]bool)
			for _, key := range keys {
				require.Len(t, key, width, method)
				require.Empty(t, strings.Trim(key, string(alphabet)), method)
				require.Equal(t, key, must(alphabet.Normalize(key)), method)
				distinct[key] = true
			}
			require.Len(t, distinct, count, method)
			require.Empty(t, strings.Trim(string(alphabet), strings.Join(keys, "")), "unused by %s", method)
		}
	}
}

// advancedRanges is a counter that starts at 999,990.
type advancedRanges struct{ kgs.MemoryRangeStore }

func (s *advancedRanges) Reserve(ctx context.Context, fingerprint string, n int64) (int64, error) {
	first, err := s.MemoryRangeStore.Reserve(ctx, fingerprint, n)
	return 999_990 + first, err
}

func TestASmallAlphabetEndsAtItsLastCode(t *testing.T) {
	ranges := must(kgs.NewRanges(&advancedRanges{}, secret, &kgs.RangesOptions{Alphabet: decimal, Width: 6}))
	codes := must(ranges.Bundle(t.Context(), 100))
	require.Len(t, codes, 10)
	assert.EqualValues(t, 999_999, must(must(decimal.NewPermutation(secret, 6)).Number(codes[9])))
	assert.ErrorIs(t, errOf(ranges.Bundle(t.Context(), 1)), kgs.ErrExhausted)
}

func TestReadableHasNoLookAlikes(t *testing.T) {
	assert.False(t, strings.ContainsAny(string(kgs.Readable), "0OoIil1LZSGBU"))
	assert.Equal(t, strings.ToUpper(string(kgs.Readable)), string(kgs.Readable))
}

func TestNormalize(t *testing.T) {
	for _, c := range []struct {
		alphabet    kgs.Alphabet
		typed, want string // nothing is wanted if the text must be refused
	}{
		{kgs.Readable, " 7kq4-xsz ", "7KQ4X52"},
		{kgs.Readable, "\ufeff7KQ4\u2013X\u00a052\u200b\r\n", "7KQ4X52"},
		{kgs.Readable, "zZsSgGbBuUv", "22556688VVV"},
		{kgs.Readable, "7KQ0", ""},
		{kgs.Readable, "7KQl", ""},
		{kgs.Readable, "7KQ?", ""},
		{kgs.Readable, "7KQ\xff", ""},
		{kgs.Readable, "7KQ\x00", ""},
		{kgs.Readable, "7KQ\u0141", ""}, // its low byte is an A
		{kgs.Readable, " - ", ""},
		{kgs.Readable, "", ""},
		{kgs.Readable, "A" + strings.Repeat(" ", 1023), "A"},
		{kgs.Readable, "A" + strings.Repeat(" ", 1024), ""},
		{crockford, "oOiIlLsz", "001111SZ"},
		{decimal, "1O l-0", "1010"},
		{"abcdef", "FaCe", "face"},
		{"ab-", "A-b", "a-b"},
		{"abC", "A", ""}, // case matters in this alphabet
		{"1Ix", "l", ""}, // it could be either
		{"", " aB0-Ol ", "aB0Ol"},
		{"aa", "a", ""},
	} {
		got, err := c.alphabet.Normalize(c.typed)
		assert.Equal(t, c.want, got, "%q", c.typed)
		if c.want == "" {
			assert.ErrorIs(t, err, kgs.ErrInvalid, "%q", c.typed)
		}
	}
}

func FuzzNormalize(f *testing.F) {
	f.Add(" 7kq4-xsz ")
	f.Fuzz(func(t *testing.T, typed string) {
		code, err := kgs.Readable.Normalize(typed)
		if err != nil {
			require.ErrorIs(t, err, kgs.ErrInvalid)
			return
		}
		require.Empty(t, strings.Trim(code, string(kgs.Readable)))
		require.Equal(t, code, must(kgs.Readable.Normalize(strings.ToLower(code))))
	})
}

func TestBadAlphabetsAndWidths(t *testing.T) {
	refused := func(alphabet kgs.Alphabet, width int) {
		for _, err := range []error{
			errOf(kgs.NewRanges(kgs.NewMemoryRangeStore(), secret, &kgs.RangesOptions{Alphabet: alphabet, Width: width})),
			errOf(kgs.NewPool(kgs.NewMemoryPoolStore(), &kgs.PoolOptions{Alphabet: alphabet, Width: width})),
			errOf(kgs.NewHasher(&kgs.HasherOptions{Alphabet: alphabet, Width: width})),
		} {
			assert.ErrorIs(t, err, kgs.ErrInvalid, "%q, width %d", alphabet, width)
		}
	}
	for _, alphabet := range []kgs.Alphabet{"a", "0120", "012 ", "012\x7f", "012\xff", "০১২৩"} {
		refused(alphabet, 7)
		assert.ErrorIs(t, errOf(alphabet.NewPermutation(secret, 7)), kgs.ErrInvalid)
	}
	for alphabet, widths := range map[kgs.Alphabet][]int{
		kgs.Base62: {-1, 4, 11, math.MaxInt}, kgs.Readable: {4, 13}, decimal: {5, 18}, "ab": {19, 60},
	} {
		for _, width := range widths {
			refused(alphabet, width)
		}
	}
	assert.ErrorIs(t, errOf(kgs.Readable.NewPermutation(secret, 15)), kgs.ErrInvalid)
	assert.ErrorIs(t, errOf(must(kgs.Readable.NewPermutation(secret, 13)).Code(math.MaxUint64)), kgs.ErrInvalid)
	assert.NoError(t, errOf(must(kgs.Readable.NewPermutation(secret, 14)).Code(math.MaxUint64)))
}

// Stores keep fingerprints, so a change here would lock users out of theirs.
func TestFingerprintsAndTheirCapacity(t *testing.T) {
	const alphabetHash = "ae488c42d8ca84fb"
	const secretHash = "7a948bee88e2c4b01cabe2e42e5c24f8"
	for _, c := range []struct {
		secret      []byte
		opts        kgs.RangesOptions
		fingerprint string
		capacity    int64
	}{
		{nil, kgs.RangesOptions{Sequential: true, Alphabet: kgs.Base62}, "v1:sequential:7", 3_521_614_606_208},
		{secret, kgs.RangesOptions{Width: 10}, "v1:ff1:10:" + secretHash, 839_299_365_868_340_224},
		{nil, kgs.RangesOptions{Sequential: true, Alphabet: kgs.Readable}, "v2:sequential:7:26:" + alphabetHash, 8_031_810_176},
		{secret, kgs.RangesOptions{Width: 5, Alphabet: kgs.Readable},
			"v2:ff1:5:26:" + alphabetHash + ":" + secretHash, 11_881_376},
	} {
		store := kgs.NewMemoryRangeStore()
		must(store.Reserve(t.Context(), c.fingerprint, 1))
		assert.NoError(t, errOf(must(kgs.NewRanges(store, c.secret, &c.opts)).Bundle(t.Context(), 1)))
		assert.Equal(t, c.capacity, kgs.Capacity(c.fingerprint))
	}
	for _, other := range []string{"", "f", "v1:ff1:11", "v2:ff1:7:x", "v2:ff1:999999999999:2", "v2:ff1:7:-3"} {
		assert.EqualValues(t, 3_521_614_606_208, kgs.Capacity(other), other)
	}
}
