package check

import "fmt"

// Clicks checks that no count is above the clicks that were sent, and that the
// counts together miss at most maxLost of the clicks that were acknowledged.
// Sent includes the clicks whose outcome is unknown. An absent key counts as zero.
func Clicks[K comparable](counts, sent, acknowledged map[K]int64, maxLost int64) error {
	var found []string
	var lost int64
	for k := range union(counts, acknowledged) {
		if counts[k] > sent[k] {
			found = append(found, fmt.Sprintf("%v counts %d of %d", k, counts[k], sent[k]))
		}
		lost += max(0, acknowledged[k]-counts[k])
	}
	if len(found) == 0 && lost > maxLost {
		return fmt.Errorf("check: %d clicks lost, over the bound of %d", lost, maxLost)
	}
	return verdict("above the clicks", found)
}
