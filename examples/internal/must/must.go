// Package must keeps examples short. Their inputs are constants or already checked, and
// their stores are in memory, so an error is a bug. A service returns its errors.
package must

// Do panics if err is not nil.
func Do(err error) {
	if err != nil {
		panic(err)
	}
}

// Get returns v, and panics if err is not nil.
func Get[T any](v T, err error) T {
	Do(err)
	return v
}
