package loadgen

import (
	"math"
	"testing"
	"time"

	"github.com/gathuni/gathuni/internal/testkit/bounds"
)

func TestStatedBounds(t *testing.T) {
	bounds.Number(t, "MaxRate", ErrInvalid, MaxRate, math.MaxInt, func(n int) error { return (&Options{Rate: n}).Validate() })
	bounds.Number(t, "MaxDuration", ErrInvalid, MaxDuration, math.MaxInt64, func(d time.Duration) error { return (&Options{Duration: d}).Validate() })
	bounds.Number(t, "MaxConnections", ErrInvalid, MaxConnections, math.MaxInt, func(n int) error { return (&Options{Connections: n}).Validate() })
	bounds.Number(t, "MaxSize", ErrInvalid, MaxSize, math.MaxInt, func(n int) error { return bounds.Err(newSeeder(&Target{}, &SeedOptions{Size: n})) })
}
