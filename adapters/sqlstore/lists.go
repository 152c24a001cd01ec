package sqlstore

import (
	"encoding/json"
	"strconv"
)

// A list of any length travels as one text argument, so that a statement is
// prepared once and meets no limit on placeholders. For each kind of list, one
// function makes the argument, and others make the SQL that unpacks it. With the
// argument ints([]int64{7, 9}), `id` + inInts("$1") is true for the ids 7 and 9.

// ints is the argument for intRows and inInts: a Postgres array, or JSON for SQLite.
func (d Dialect) ints(list []int64) string {
	text := make([]byte, 0, 2+20*len(list))
	text = append(text, d.pick("{", "[")...)
	for i, n := range list {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(text, n, 10)
	}
	text = append(text, d.pick("}", "]")...)
	return string(text)
}

// hiddenInts keeps a list from Postgres's planner. If that sees a short one, it finds a
// plan for this list cheaper than one for any, and so plans every call afresh.
func hiddenInts(param string) string { return "(SELECT " + param + "::text::bigint[])" }

// inInts follows a column, and tests that it is in the list at a placeholder.
func (d Dialect) inInts(param string) string {
	return d.pick(" = ANY("+hiddenInts(param)+"::bigint[])", " IN (SELECT value FROM json_each("+param+"))")
}

// intRows is a subquery with the columns value and pos, which counts from 1.
// Give it an alias. SQLite needs a WHERE between it and an ON CONFLICT.
func (d Dialect) intRows(param string) string {
	return d.numberedRows("unnest("+hiddenInts(param)+")", param)
}

// texts is the argument for textRows and inTexts. The strings must be UTF-8 with no NUL.
func (Dialect) texts(list []string) string { return jsonList(list) }

// inTexts is inInts for strings.
func (d Dialect) inTexts(param string) string {
	return d.inQuery("SELECT value FROM " + d.textRows(param) + " AS l")
}

// textRows is intRows for strings.
func (d Dialect) textRows(param string) string {
	return d.numberedRows("json_array_elements_text("+param+"::text::json)", param)
}

func (d Dialect) numberedRows(postgresCall, param string) string {
	return d.pick("(SELECT value, pos FROM "+postgresCall+" WITH ORDINALITY AS l(value, pos))",
		"(SELECT value, key + 1 AS pos FROM json_each("+param+"))")
}

// jsonList is the argument for jsonRows. Its rows hold only integers and text.
func jsonList[T any](rows []T) string {
	if len(rows) == 0 {
		return "[]"
	}
	text, _ := json.Marshal(rows) // integers and text always marshal
	return string(text)
}

// jsonRows is a table named l with one row for each element of a JSON array.
// Both dialects read a field of it with value->>'name' or value->>index.
func (d Dialect) jsonRows(param string) string {
	return d.pick("json_array_elements("+param+"::text::json) AS l(value)", "json_each("+param+") AS l")
}
