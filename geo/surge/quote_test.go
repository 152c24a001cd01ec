package surge_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo/surge"
)

func TestQuoteHoldsOnAnyInstance(t *testing.T) {
	old, secret := []byte("an older test secret"), []byte("a newer test secret")
	quoter := func(secret []byte, old ...[]byte) *surge.Quoter {
		q, err := surge.NewQuoter(secret, &surge.QuoterOptions{OldSecrets: old})
		require.NoError(t, err)
		return q
	}
	quote, err := quoter(old).Issue(surge.Quote{RiderID: 1, Pickup: banani, Dropoff: airport, Fare: 57600, Surge: 180}, start)
	require.NoError(t, err)
	require.Equal(t, start.Add(2*time.Minute), quote.ExpiresAt)

	other := quoter(secret, old)
	got, err := other.Verify(quote.ID, 1, banani, airport, quote.ExpiresAt.Add(-1))
	require.NoError(t, err)
	require.Equal(t, quote, got)

	refusal := func(_ surge.Quote, err error) error { return err }
	require.ErrorIs(t, refusal(other.Open(quote.ID, 1, quote.ExpiresAt)), surge.ErrExpired)
	require.ErrorIs(t, refusal(other.Open(quote.ID, 2, start)), surge.ErrQuote)
	require.ErrorIs(t, refusal(other.Open(quote.ID[1:], 1, start)), surge.ErrQuote)
	require.ErrorIs(t, refusal(other.Verify(quote.ID, 1, airport, banani, start)), surge.ErrQuote)
	require.ErrorIs(t, refusal(quoter(secret).Open(quote.ID, 1, start)), surge.ErrQuote)
	for _, bad := range []surge.Quote{{Surge: 100}, {RiderID: 1}, {RiderID: 1, Surge: 100, Fare: -1}} {
		require.ErrorIs(t, refusal(other.Issue(bad, start)), surge.ErrInvalid)
	}
	_, err = surge.NewQuoter([]byte("short"), nil)
	require.ErrorIs(t, err, surge.ErrInvalid)
}

func TestAQuoteOfTheFirstReleaseOpens(t *testing.T) {
	const id = "AbZ-lcVu-AEzOn3JXUBAuTdI-z2S1JObzE0ZJgYBw9OvrLtLaogJj80U_5QMwCH_YyDElbdfmf-vh05zlzD_aGaG"
	quoter, err := surge.NewQuoter([]byte("a secret that only tests may use"), nil)
	require.NoError(t, err)
	quote, err := quoter.Open(id, 1, start)
	require.NoError(t, err)
	require.Equal(t, surge.Quote{
		ID: id, RiderID: 1, Pickup: banani, Dropoff: airport, Fare: 57600, Surge: 180, ExpiresAt: start.Add(2 * time.Minute),
	}, quote)
}

func TestFareRefusesBadInput(t *testing.T) {
	refusal := func(_ int64, err error) error { return err }
	for _, err := range []error{
		refusal(surge.Tariff{PerKm: -1}.Fare(1, 1, 100)),
		refusal(surge.Tariff{}.Fare(math.NaN(), 1, 100)),
		refusal(surge.Tariff{}.Fare(1, -1, 100)),
		refusal(surge.Tariff{}.Fare(1, 1, 0)),
		refusal(surge.Tariff{Base: surge.MaxFare}.Fare(1, 1, 101)),
	} {
		require.ErrorIs(t, err, surge.ErrInvalid)
	}
}
