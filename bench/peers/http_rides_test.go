package peers

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/bench/load/loadgen"
)

// costDrivers is as many as can sign up, each with a commit, in a few seconds.
const costDrivers = 10_000

func BenchmarkCostRides(b *testing.B) {
	costStores(b, func(b *testing.B, flags []string) {
		// No driver may expire before the searches, however slow the machine.
		target, _ := httpStartService(b, "rides", append(flags, "-driver-ttl=1h")...)
		mixed, err := loadgen.Rides(b.Context(), target, &loadgen.SeedOptions{Size: httpScaled(costDrivers)})
		require.NoError(b, err)

		// The script has a ping whenever the pings fall below their share of the peak.
		var pings, searches loadgen.Script
		for i, r := range mixed {
			if int64(len(pings))*(loadgen.PeakPings+loadgen.PeakSearches) <= int64(i)*loadgen.PeakPings {
				pings = append(pings, r)
			} else {
				searches = append(searches, r)
			}
		}
		for status, script := range map[int]loadgen.Script{http.StatusNoContent: pings, http.StatusOK: searches} {
			reply, err := httpAsk(b.Context(), target, script[len(script)-1])
			require.NoError(b, err)
			require.Equal(b, status, reply.Status)
		}

		meter := newCostMeter(b, target)
		meter.repeated(b, "ping", pings)
		meter.repeated(b, "nearby", searches)
	})
}
