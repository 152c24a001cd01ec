package check

import "fmt"

// Unique checks that no value was issued twice.
func Unique[V comparable](issued []V) error {
	times := make(map[V]int, len(issued))
	for _, v := range issued {
		times[v]++
	}
	var found []string
	for v, n := range times {
		if n > 1 {
			found = append(found, fmt.Sprintf("%v came %d times", v, n))
		}
	}
	return verdict("issued more than once", found)
}
