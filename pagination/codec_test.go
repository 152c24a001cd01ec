package pagination_test

import (
	"database/sql"
	"math"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gathuni/gathuni/pagination"
)

var secret = []byte("a secret that only tests may use")

type mark struct {
	At time.Time
	ID int64
}

var sample = mark{time.Date(2026, 3, 26, 6, 0, 0, 123456789, time.UTC), 1<<53 + 1}

const golden = "AUyoX5Vuht1hIOtiTcp0DHwYu3zdlz8G9_NaK2e93iFccew"

func codec[T any](t require.TestingT, secret []byte, old ...[]byte) *pagination.Codec[T] {
	c, err := pagination.NewCodec[T](secret, &pagination.CodecOptions{OldSecrets: old})
	require.NoError(t, err)
	return c
}

func roundTrip[T any](t require.TestingT, c *pagination.Codec[T], query string, v T) T {
	cursor, err := c.Encode(query, v)
	require.NoError(t, err)
	require.Equal(t, cursor, url.QueryEscape(cursor))
	back, err := c.Decode(query, cursor)
	require.NoError(t, err)
	return back
}

func errOf[T any](_ T, err error) error { return err }

func TestGoldenCursor(t *testing.T) {
	c := codec[mark](t, secret)
	cursor, err := c.Encode("feed", sample)
	require.NoError(t, err)
	require.Equal(t, golden, cursor)
	back, err := c.Decode("feed", golden)
	require.NoError(t, err)
	require.Equal(t, sample, back)
}

func TestCursorsOfTheFirstReleaseOpen(t *testing.T) {
	type everyKind struct {
		B      bool
		I      int32
		U      uint64
		F      float64
		S      string
		P, Nil *int
		A      [2]int8
		L      []string
		T      time.Time
	}
	const cursor = "AVnLNwjhhJcX85CEqIeitk6qbyWZwZQPZDjGXloYOlj--FEq19P0Zvll1YF7n5D2kTcI6DKb5IEcog"
	got, err := codec[everyKind](t, secret).Decode("q", cursor)
	require.NoError(t, err)
	at := time.Unix(1e9, 5).In(time.FixedZone("", 6*3600))
	require.Equal(t, everyKind{true, -7, 1 << 63, 1.5, "বই", new(3), nil, [2]int8{1, -1}, []string{"a", ""}, at}, got)

	pager, err := pagination.New(secret, func(s string) string { return s }, nil)
	require.NoError(t, err)
	afterA := pagination.Request{Query: "q", Cursor: "AS7m7BSNqqNKUVpCSYrvjLB_Kp5k"}
	page, err := pager.Page(t.Context(), afterA, pagination.Slice([]string{"a", "b"}, strings.Compare))
	require.NoError(t, err)
	require.Equal(t, []string{"b"}, page.Items)
}

func TestValuesComeBackExactly(t *testing.T) {
	type everything struct {
		B     bool
		I     int64
		Small int8
		U     uint64
		F     float64
		G     float32
		S     string
		P     *int64
		IDs   []int64
		Raw   []byte
		UUID  [16]byte
		N     sql.NullString
	}
	c := codec[everything](t, secret)
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.Make[everything]().Draw(t, "value")
		require.Equal(t, v, roundTrip(t, c, rapid.String().Draw(t, "query"), v))
	})
	edge := everything{I: math.MinInt64, U: math.MaxUint64, F: math.Inf(-1), S: "\xff\x00তৃষা", Raw: []byte{}}
	require.Equal(t, edge, roundTrip(t, c, "", edge))

	times := codec[time.Time](t, secret)
	dhaka := sample.At.In(time.FixedZone("Dhaka", 6*3600))
	for _, at := range []time.Time{{}, dhaka, time.Now(), time.Unix(-1, 1), time.Date(30000, 1, 1, 0, 0, 0, 1, time.UTC)} {
		require.Equal(t, at.Format(time.RFC3339Nano), roundTrip(t, times, "", at).Format(time.RFC3339Nano))
	}
}

func TestOnlyTheIssuedCursorOpens(t *testing.T) {
	c := codec[mark](t, secret)
	bad := []string{golden + "A", golden + "=", golden + "\n", golden[:9] + "\r\n" + golden[9:], strings.Repeat("A", 1<<20)}
	for i := range len(golden) {
		bad = append(bad, golden[:i])
		for ch := byte(' '); ch <= '~'; ch++ {
			if ch != golden[i] {
				bad = append(bad, golden[:i]+string(rune(ch))+golden[i+1:])
			}
		}
	}
	for _, cursor := range bad {
		v, err := c.Decode("feed", cursor)
		require.ErrorIs(t, err, pagination.ErrCursor)
		require.Zero(t, v)
	}
	type renamed struct {
		At    time.Time
		Score int64
	}
	require.ErrorIs(t, errOf(c.Decode("feeds", golden)), pagination.ErrCursor)
	require.ErrorIs(t, errOf(codec[renamed](t, secret).Decode("feed", golden)), pagination.ErrCursor)
}

func TestRotation(t *testing.T) {
	fresh := []byte("the secret that replaces the first")
	rotated := codec[mark](t, fresh, secret)
	v, err := rotated.Decode("feed", golden)
	require.NoError(t, err)
	cursor, err := rotated.Encode("feed", v)
	require.NoError(t, err)
	back, err := codec[mark](t, fresh).Decode("feed", cursor)
	require.NoError(t, err)
	require.Equal(t, sample, back)
	require.ErrorIs(t, errOf(codec[mark](t, fresh).Decode("feed", golden)), pagination.ErrCursor)
}

func TestLengthLimit(t *testing.T) {
	c := codec[string](t, secret)
	longest := strings.Repeat("x", pagination.MaxCursorBytes/4*3-17-2)
	require.Equal(t, longest, roundTrip(t, c, "", longest))
	require.ErrorIs(t, errOf(c.Encode("", longest+"x")), pagination.ErrInvalid)
}

func TestBadCodecsAreRefused(t *testing.T) {
	type list struct{ Next *list }
	for i, err := range []error{
		errOf(pagination.NewCodec[int](nil, nil)),
		errOf(pagination.NewCodec[int](secret, &pagination.CodecOptions{OldSecrets: [][]byte{[]byte("short")}})),
		errOf(pagination.NewCodec[any](secret, nil)),
		errOf(pagination.NewCodec[list](secret, nil)),
		errOf(pagination.NewCodec[[]strings.Builder](secret, nil)),
		errOf(pagination.NewCodec[map[string]int](secret, nil)),
	} {
		require.ErrorIs(t, err, pagination.ErrInvalid, "case %d", i)
	}
}

func TestConcurrentUse(t *testing.T) {
	c := codec[mark](t, secret)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for range 200 {
				v, err := c.Decode("feed", golden)
				assert.NoError(t, err)
				assert.Equal(t, sample, v)
			}
		})
	}
	wg.Wait()
}

func FuzzCursor(f *testing.F) {
	f.Add("feed", golden)
	f.Add("", "AQ\n")
	marks, texts := codec[mark](f, secret), codec[string](f, secret)
	f.Fuzz(func(t *testing.T, query, cursor string) {
		if err := errOf(marks.Decode(query, cursor)); query != "feed" || cursor != golden {
			require.ErrorIs(t, err, pagination.ErrCursor)
		}
		if len(cursor) < 3000 {
			require.Equal(t, cursor, roundTrip(t, texts, query, cursor))
		}
	})
}

func BenchmarkDecodeAndEncode(b *testing.B) {
	c := codec[mark](b, secret)
	b.ReportAllocs()
	for b.Loop() {
		v, err := c.Decode("feed", golden)
		if err == nil {
			_, err = c.Encode("feed", v)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
