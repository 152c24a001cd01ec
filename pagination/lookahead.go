package pagination

import "slices"

// An index of SQLite keeps NULL below every value, and cannot be told otherwise.
// For the order
//
//	status, due NULLS LAST, id
//
// the range status > 1 is contiguous in the index, but within each status the NULLs
// are at the wrong end. SQLite would sort all the rows of status 2 to return 20.
//
// So the pager first looks ahead: it reads a page of the range in the index's own
// order. If the last of those rows has status 4, it splits the range into
//
//	status > 1 AND status < 4        less than a page of rows, so cheap to sort
//	status = 4 AND due IS NOT NULL
//	status = 4 AND due IS NULL
//	status > 4                       reached only if rows were deleted meanwhile

// nullsOutOfPlace reports whether t wants its NULLs where SQLite and MySQL do not put them.
func (t term) nullsOutOfPlace() bool {
	return t.nullable && t.nullsLast != t.desc
}

// needsLookahead reports whether r might be large, and is in another order than its index.
func (r indexRange) needsLookahead(dialect Dialect) bool {
	if dialect == Dollar || r.small || r.empty || r.equal == len(r.terms) {
		return false
	}
	return slices.ContainsFunc(r.terms[r.equal+1:], term.nullsOutOfPlace)
}

// splitAhead returns the ranges that replace r. Ahead holds the values that the
// lookahead read, up to limit of them, in the column after r's equal ones.
//
// The new ranges cover all of r whatever was read, because a Fetch may have hidden rows.
func (r indexRange) splitAhead(dialect Dialect, ahead []any, limit int) []indexRange {
	r.small = true
	if len(ahead) < limit {
		return []indexRange{r}
	}
	last := ahead[len(ahead)-1]
	r.before = last
	r.seen = slices.DeleteFunc(ahead, func(value any) bool { return identical(value, last) })

	atLast := withValue(r.terms, r.equal, last)
	ranges := append([]indexRange{r}, rangesOfGroup(dialect, atLast, r.equal+1)...)
	return append(ranges, indexRange{terms: atLast, equal: r.equal, compared: 1, values: r.values})
}
