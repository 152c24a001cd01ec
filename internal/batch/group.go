package batch

// Group splits items into groups of at most maxSize that have the same key. Items
// with the same key stay in order.
func Group[T any, K comparable](items []T, maxSize int, keyOf func(T) K) [][]T {
	var groups [][]T
	last := map[K]int{} // the index of each key's last group
	for _, item := range items {
		key := keyOf(item)
		i, found := last[key]
		if !found || len(groups[i]) == maxSize {
			i = len(groups)
			last[key] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}
