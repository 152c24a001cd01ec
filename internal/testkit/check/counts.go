package check

import "fmt"

// Counts checks that each count equals the number of things that it counts, as a
// post's like count must equal its likes. A key that is absent counts as zero.
func Counts[K comparable](counts, actual map[K]int64) error {
	var found []string
	for k := range union(counts, actual) {
		if counts[k] != actual[k] {
			found = append(found, fmt.Sprintf("%v counts %d of %d", k, counts[k], actual[k]))
		}
	}
	return verdict("miscounted", found)
}
