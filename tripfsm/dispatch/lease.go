package dispatch

import (
	"context"
	"time"
)

const (
	// MaxLease is the longest lease.
	MaxLease = 24 * time.Hour
	// MaxTokenBytes is the length of the longest token, in bytes.
	MaxTokenBytes = 128
	// TokenMemory is how long a token stays spent after its lease ends.
	TokenMemory = time.Minute
	// MaxTokens is how many of a driver's latest tokens are remembered.
	MaxTokens = 32
)

// Leases gives each driver to one holder at a time, on the store's own clock.
// It is safe for concurrent use. Each method is atomic and safe to run twice.
//
// A token names one attempt, and is any 1 to [MaxTokenBytes] bytes. Once it is
// released or its lease runs out, it is spent for that driver, so an Acquire
// that arrives late takes nothing. Past [TokenMemory] or [MaxTokens] a token
// may be forgotten, and such an Acquire then holds the driver for one ttl.
//
// An error wrapping [ErrInvalid] or [ErrFull] means that nothing changed. After
// any other, the call may have taken effect: repeat it, or release the token.
type Leases interface {
	// Acquire leases the driver to token for ttl, unless the driver is held or
	// the token is spent, and reports whether token holds the lease. If it held
	// it already, the lease ends when it would have. A refusal does not spend
	// the token. A store may round ttl up to a millisecond.
	Acquire(ctx context.Context, driverID int64, token string, ttl time.Duration) (bool, error)

	// Release ends the driver's lease if token holds it, and leaves any other
	// alone. It spends the token either way, even ahead of its Acquire.
	Release(ctx context.Context, driverID int64, token string) error
}

// ValidateAcquire returns an error wrapping [ErrInvalid] if [Leases.Acquire] must refuse
// these arguments.
func ValidateAcquire(driverID int64, token string, ttl time.Duration) error {
	if ttl <= 0 || ttl > MaxLease {
		return invalidf("lease of %v is outside 1ns to %v", ttl, MaxLease)
	}
	return ValidateRelease(driverID, token)
}

// ValidateRelease returns an error wrapping [ErrInvalid] if [Leases.Release] must refuse
// these arguments.
func ValidateRelease(driverID int64, token string) error {
	if driverID <= 0 {
		return invalidf("driver id %d is not positive", driverID)
	}
	if token == "" || len(token) > MaxTokenBytes {
		return invalidf("token of %d bytes is outside 1 to %d", len(token), MaxTokenBytes)
	}
	return nil
}
