package pagination

import (
	"context"
	"slices"
)

// Slice returns a [Fetch] over sorted items, which it never changes. Compare
// returns a negative number if the item comes before the key in the list, 0 if
// it has that key, and a positive number if it comes after.
func Slice[T, K any](sorted []T, compare func(T, K) int) Fetch[T, K] {
	return func(_ context.Context, s Seek[K]) ([]T, error) {
		before, after := sorted, sorted
		if s.Key != nil {
			i, found := slices.BinarySearchFunc(sorted, *s.Key, compare)
			// The key's own row goes in before, if a backward seek wants it or a forward one does not.
			if found && s.Backward == s.Inclusive {
				i++
			}
			before, after = sorted[:i], sorted[i:]
		}
		limit := max(s.Limit, 0)
		if !s.Backward {
			return slices.Clone(after[:min(limit, len(after))]), nil
		}
		rows := slices.Clone(before[max(len(before)-limit, 0):])
		slices.Reverse(rows)
		return rows, nil
	}
}
