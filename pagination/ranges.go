package pagination

import "slices"

// This file splits "the rows after a key" into ranges that are each contiguous in
// an index, so that a database can seek to the start of each. For the order
//
//	due ASC NULLS LAST, priority DESC, id ASC
//
// the rows after the key (5, 2, 70) are these ranges, in this order:
//
//	due = 5 AND priority = 2 AND id > 70
//	due = 5 AND priority < 2
//	due > 5
//	due IS NULL
//
// Joined by OR they select the same rows, but a database then walks the index from
// its beginning and tests each row, which costs as much as OFFSET.

// A term is a column as one seek reads it, already reversed if that is backward.
type term struct {
	expression bool
	desc       bool
	nullable   bool
	nullsLast  bool
	value      any // nil is NULL
}

// A start is where a seek begins.
type start struct {
	dialect   Dialect
	terms     []term
	hasKey    bool
	inclusive bool
}

// An indexRange holds the rows that equal the terms' values in the first few
// columns, and pass a test on the column after those.
type indexRange struct {
	terms []term
	// equal counts the leading columns that equal their terms' values.
	equal int
	// compared counts the columns after those that must sort after their terms'
	// values. More than one make a row comparison, as in (a, b) > (x, y).
	compared  int
	inclusive bool
	// values, if set, leaves out the NULLs of the column after the equal ones.
	values valueTest
	// empty is the range after a key that nothing can follow.
	empty bool

	// The rest is for lookahead.go. If before is not nil, the range ends before that
	// value of the column after the equal ones, and seen holds the values found in it.
	before any
	seen   []any
	// small is set once the range is known to have less than a page of rows.
	small bool
}

// A valueTest is the SQL that follows a column to select values that are not NULL.
type valueTest string

const (
	notNull    valueTest = " IS NOT NULL"
	belowBlobs valueTest = " < x''"
	blobs      valueTest = " >= x''"
)

// ranges returns at least one range, nearest first.
func (s start) ranges() []indexRange {
	if !s.hasKey {
		return rangesOfGroup(s.dialect, s.terms, 0)
	}
	var ranges []indexRange
	inclusive := s.inclusive
	for end := len(s.terms); end > 0; {
		column := end - 1
		if s.terms[column].value == nil {
			if inclusive {
				ranges = append(ranges, indexRange{terms: s.terms, equal: end})
			}
			if !s.terms[column].nullsLast {
				ranges = append(ranges, valueRanges(s.dialect, s.terms, column)...)
			}
		} else {
			// Postgres seeks on every column of a row comparison, which saves queries.
			// SQLite stops at a rowid or an expression.
			for s.dialect == Dollar && column > 0 && comparesAsRow(s.terms[column-1], s.terms[column]) {
				column--
			}
			ranges = append(ranges, indexRange{terms: s.terms, equal: column, compared: end - column, inclusive: inclusive})
			if s.terms[column].nullsLast {
				ranges = append(ranges, nullRanges(s.dialect, s.terms, column)...)
			}
		}
		inclusive = false // the key's own row is in the first range
		end = column
	}
	if len(ranges) == 0 {
		return []indexRange{{terms: s.terms, empty: true}}
	}
	return ranges
}

// comparesAsRow reports whether (a, b) > (x, y) selects every later row whose a is not NULL.
func comparesAsRow(a, b term) bool {
	return a.value != nil && a.desc == b.desc && !b.nullsLast
}

// rangesOfGroup returns the ranges of all the rows that equal the first few terms.
func rangesOfGroup(dialect Dialect, terms []term, equal int) []indexRange {
	// An index of Postgres keeps its NULLs where the order wants them.
	if dialect == Dollar || equal == len(terms) || !terms[equal].nullable {
		return []indexRange{{terms: terms, equal: equal}}
	}
	values := valueRanges(dialect, terms, equal)
	nulls := nullRanges(dialect, terms, equal)
	if terms[equal].nullsLast {
		return append(values, nulls...)
	}
	return append(nulls, values...)
}

// nullRanges returns the rows that are NULL in a column, and equal the terms before it.
func nullRanges(dialect Dialect, terms []term, column int) []indexRange {
	return rangesOfGroup(dialect, withValue(terms, column, nil), column+1)
}

// valueRanges returns the rows that are not NULL in a column, and equal the terms before it.
func valueRanges(dialect Dialect, terms []term, column int) []indexRange {
	if dialect == Dollar || !terms[column].expression {
		return []indexRange{{terms: terms, equal: column, values: notNull}}
	}
	// SQLite seeks to IS NOT NULL for a column, but for an expression it needs a comparison.
	// It sorts numbers and text below the empty blob, so two comparisons cover every value.
	ranges := []indexRange{{terms: terms, equal: column, values: belowBlobs}, {terms: terms, equal: column, values: blobs}}
	if terms[column].desc {
		slices.Reverse(ranges)
	}
	return ranges
}

func withValue(terms []term, column int, value any) []term {
	terms = slices.Clone(terms)
	terms[column].value = value
	return terms
}
