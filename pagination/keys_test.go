package pagination_test

import (
	"database/sql/driver"
	"io"
	"math/big"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/pagination"
)

// A label has only the text methods.
type label struct{ text string }

func (l label) MarshalText() ([]byte, error) {
	if l.text == "broken" {
		return nil, io.ErrShortWrite
	}
	return []byte(l.text), nil
}

func (l *label) UnmarshalText(text []byte) error {
	if string(text) == "retired" {
		return io.ErrUnexpectedEOF
	}
	l.text = string(text)
	return nil
}

// A cell has only the methods of database/sql.
type cell struct{ value any }

func (c cell) Value() (driver.Value, error) { return c.value, nil }

func (c *cell) Scan(src any) error {
	c.value = src
	return nil
}

func TestKeysComeBackThroughTheirMethods(t *testing.T) {
	type wrapped struct{ label }
	type key struct {
		netip.Addr // its methods must not stand for the whole key
		Addrs      []netip.Addr
		Int, Nil   *big.Int
		Label      label
		Wrapped    wrapped
		Cells      []cell
	}
	v := key{
		Addr:    netip.MustParseAddr("192.0.2.1"),
		Addrs:   []netip.Addr{{}, netip.MustParseAddr("::ffff:192.0.2.1"), netip.MustParseAddr("fe80::1%eth0")},
		Int:     new(big.Int).Lsh(big.NewInt(-3), 200),
		Label:   label{"বই"},
		Wrapped: wrapped{label{"x"}},
		Cells:   []cell{{nil}, {int64(-1)}, {1.5}, {false}, {[]byte{0, 255}}, {""}, {sample.At}},
	}
	require.Equal(t, v, roundTrip(t, codec[key](t, secret), "q", v))

	third := new(big.Float).SetPrec(300).Quo(big.NewFloat(1), big.NewFloat(3))
	require.Zero(t, third.Cmp(roundTrip(t, codec[*big.Float](t, secret), "q", third)))
}

func TestMethodsThatCoverPartOfAKeyAreRefused(t *testing.T) {
	type timeAndID struct {
		time.Time
		id int64
	}
	type nested struct{ timeAndID }
	type pointer struct{ *label }
	require.ErrorIs(t, errOf(pagination.New(secret, func(k timeAndID) timeAndID { return timeAndID{k.Time, k.id} }, nil)),
		pagination.ErrInvalid)
	require.ErrorIs(t, errOf(pagination.NewCodec[nested](secret, nil)), pagination.ErrInvalid)
	require.ErrorIs(t, errOf(pagination.NewCodec[pointer](secret, nil)), pagination.ErrInvalid)
}

func TestMethodsThatFail(t *testing.T) {
	labels := codec[label](t, secret)
	require.ErrorIs(t, errOf(labels.Encode("q", label{"broken"})), io.ErrShortWrite)
	require.ErrorIs(t, errOf(codec[cell](t, secret).Encode("q", cell{struct{}{}})), pagination.ErrInvalid)

	cursor, err := labels.Encode("q", label{"retired"})
	require.NoError(t, err)
	require.ErrorIs(t, errOf(labels.Decode("q", cursor)), pagination.ErrCursor)

	cursor, err = codec[netip.Addr](t, secret).Encode("q", netip.IPv6Loopback())
	require.NoError(t, err)
	require.ErrorIs(t, errOf(codec[netip.AddrPort](t, secret).Decode("q", cursor)), pagination.ErrCursor)
}

// The release kept a type with exported fields by those fields, whatever its methods.
func TestMethodsDoNotChangeAKeyThatNeedsNone(t *testing.T) {
	type withMethods struct {
		time.Time
		ID int64
	}
	type without struct {
		Time time.Time
		ID   int64
	}
	cursor, err := codec[without](t, secret).Encode("q", without{sample.At, 7})
	require.NoError(t, err)
	got, err := codec[withMethods](t, secret).Decode("q", cursor)
	require.NoError(t, err)
	require.Equal(t, withMethods{sample.At, 7}, got)
}
