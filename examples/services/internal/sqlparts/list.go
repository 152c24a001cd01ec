// Package sqlparts holds the SQL that several services need, written so that both
// databases use an index and keep the statement prepared.
package sqlparts

import (
	"encoding/json"

	"github.com/gathuni/gathuni/adapters/sqlstore"
)

// In returns the SQL that follows a column to test that it is in list, and the argument
// for its $1. The SQL is the same whatever the list's length.
func In[T int64 | string](dialect sqlstore.Dialect, list []T) (test string, arg any) {
	if dialect == sqlstore.SQLite {
		return ` IN (SELECT value FROM json_each($1))`, jsonArray(list)
	}
	// The subquery hides the array's length, for which Postgres would plan each call anew.
	if _, isText := any(list).([]string); isText {
		return ` = ANY((SELECT $1::text[])::text[])`, list
	}
	return ` = ANY((SELECT $1::bigint[])::bigint[])`, list
}

// Rows returns a table whose fields are value->>0, value->>1 and so on, and the argument
// for its $1.
func Rows(dialect sqlstore.Dialect, rows [][]int64) (table string, arg any) {
	if dialect == sqlstore.SQLite {
		return `json_each($1)`, jsonArray(rows)
	}
	return `json_array_elements($1::text::json) AS list(value)`, jsonArray(rows)
}

// jsonArray gives "[]" for a nil list too.
func jsonArray[T int64 | string | []int64](list []T) string {
	text, _ := json.Marshal(append([]T{}, list...)) // these types always encode
	return string(text)
}
