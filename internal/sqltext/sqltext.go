// Package sqltext says which strings every store can keep as text.
package sqltext

import (
	"strings"
	"unicode/utf8"
)

// Valid reports whether s has at most maxBytes and suits a Postgres text column,
// which refuses NUL and invalid UTF-8. Stores in memory check it too, so that a
// program behaves the same on each.
func Valid(s string, maxBytes int) bool {
	return len(s) <= maxBytes && utf8.ValidString(s) && !strings.ContainsRune(s, 0)
}
