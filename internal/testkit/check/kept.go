package check

import "fmt"

// A Write is a value that a client was told is stored under a key.
type Write[K, V comparable] struct {
	Key   K
	Value V
}

// Kept checks that every acknowledged write is stored with its value. Writes are
// a list so that two clients who were both given one key are caught. More may be
// stored, as a write whose reply was lost may have taken effect.
func Kept[K, V comparable](acknowledged []Write[K, V], stored map[K]V) error {
	var found []string
	for _, w := range acknowledged {
		switch got, ok := stored[w.Key]; {
		case !ok:
			found = append(found, fmt.Sprintf("%v is missing", w.Key))
		case got != w.Value:
			found = append(found, fmt.Sprintf("%v holds %v, not %v", w.Key, got, w.Value))
		}
	}
	return verdict("acknowledged but not kept", found)
}
