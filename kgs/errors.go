package kgs

import (
	"cmp"
	"errors"
	"fmt"
)

var (
	// ErrInvalid reports a bad setting or argument.
	ErrInvalid = errors.New("kgs: invalid argument")
	// ErrConflict reports a store that was first used with another method, secret, width,
	// alphabet or epoch. Going on would make keys or ids that collide with the old ones.
	ErrConflict = errors.New("kgs: the store was first used with other settings")
	// ErrExhausted reports that no unused key or id is left, or none could be found.
	ErrExhausted = errors.New("kgs: out of keys")
	// ErrFull reports that every node number is leased.
	ErrFull = errors.New("kgs: every node number is leased")
	// ErrCorrupt reports a store whose contents or replies cannot be trusted.
	ErrCorrupt = errors.New("kgs: corrupt store")
	// ErrTaken is what an [InsertFunc] returns, or wraps, to ask for another key.
	ErrTaken = errors.New("kgs: key is taken")
)

func checkRange[T cmp.Ordered](name string, value, lowest, highest T) error {
	if value < lowest || value > highest {
		return fmt.Errorf("%w: %s %v is not from %v to %v", ErrInvalid, name, value, lowest, highest)
	}
	return nil
}
