package check

import (
	"fmt"
	"slices"
	"strings"
)

// verdict returns nil if nothing was found. Otherwise it returns an error that
// counts the findings and shows the first few, in an order that repeats.
func verdict(what string, found []string) error {
	if len(found) == 0 {
		return nil
	}
	const shown = 5
	slices.Sort(found)
	return fmt.Errorf("check: %d %s: %s", len(found), what, strings.Join(found[:min(shown, len(found))], "; "))
}

// union returns the keys that are in either map.
func union[K comparable, A, B any](a map[K]A, b map[K]B) map[K]bool {
	keys := make(map[K]bool, len(a))
	for k := range a {
		keys[k] = true
	}
	for k := range b {
		keys[k] = true
	}
	return keys
}
