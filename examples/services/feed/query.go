package main

import (
	"encoding/json"

	"github.com/gathuni/gathuni/adapters/sqlstore"
)

// A list travels as one JSON argument, so that a statement is prepared once, whatever
// the list's length. Only the SQL that unpacks it differs between the two databases.

// jsonList is the argument $1 of inList and listRows.
func jsonList[T int64 | [3]int64](list []T) string {
	text, _ := json.Marshal(append([]T{}, list...)) // integers always encode
	return string(text)
}

// inList follows a column, and tests that it is among the ids in $1.
func (s *service) inList() string {
	if s.app.SQL.Dialect() == sqlstore.Postgres {
		return ` = ANY(ARRAY(SELECT json_array_elements_text($1::text::json)::bigint))`
	}
	return ` IN (SELECT value FROM json_each($1))`
}

// listRows is a table with a row for each array in $1, whose fields are value->>0 and so on.
func (s *service) listRows() string {
	if s.app.SQL.Dialect() == sqlstore.Postgres {
		return `json_array_elements($1::text::json) AS list(value)`
	}
	return `json_each($1)`
}
