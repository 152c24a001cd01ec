package pagination

import (
	"slices"
	"strconv"
	"strings"
)

const (
	always = "1=1"
	never  = "1=0"
)

// A term is a column as one seek reads it, already reversed if that is backward.
type term struct {
	name      string
	desc      bool
	nullable  bool
	nullsLast bool
	value     any
	null      bool // whether value is NULL
}

// orderBy returns t's part of the ORDER BY list.
func (t term) orderBy(d Dialect) string {
	sort := t.name + direction(t.desc)
	switch {
	case !t.nullable:
		return sort
	case d != Dollar: // MySQL has no NULLS FIRST, nor has SQLite before 3.30
		return "(" + t.name + " IS NULL)" + direction(!t.nullsLast) + ", " + sort
	case t.nullsLast:
		return sort + " NULLS LAST"
	default:
		return sort + " NULLS FIRST"
	}
}

func direction(desc bool) string {
	if desc {
		return " DESC"
	}
	return " ASC"
}

// operator returns the comparison that selects later rows, with its spaces.
func (t term) operator(orEqual bool) string {
	op := " >"
	if t.desc {
		op = " <"
	}
	if orEqual {
		return op + "= "
	}
	return op + " "
}

// A condition collects arguments in the order their placeholders are written.
type condition struct {
	dialect Dialect
	args    []any
}

func (c *condition) bind(v any) string {
	c.args = append(c.args, v)
	if c.dialect != Dollar {
		return "?"
	}
	return "$" + strconv.Itoa(len(c.args))
}

// after selects the rows that sort after the terms' values.
//
// A row comparison, (a, b) > (x, y), lets Postgres seek on every column, but it
// is right only when all run one way and none is NULL. Otherwise this writes
//
//	a >= x AND (a > x OR b < y)
//
// which means the same as the usual a > x OR (a = x AND b < y), and begins with
// a plain range on a that an index can seek to.
func (c *condition) after(terms []term, inclusive bool) string {
	first := terms[0]
	if len(terms) == 1 {
		return c.compare(first, inclusive)
	}
	mixed := slices.ContainsFunc(terms, func(t term) bool { return t.nullable || t.desc != first.desc })
	if mixed || c.dialect != Dollar {
		atOrAfter := c.compare(first, true)
		strictlyAfter := c.compare(first, false)
		tieBreak := c.after(terms[1:], inclusive)
		return "(" + atOrAfter + " AND (" + strictlyAfter + " OR " + tieBreak + "))"
	}
	var names, values []string
	for _, t := range terms {
		names = append(names, t.name)
		values = append(values, c.bind(t.value))
	}
	return "(" + strings.Join(names, ", ") + ")" + first.operator(inclusive) + "(" + strings.Join(values, ", ") + ")"
}

// compare selects the rows that sort after t's value in that column alone.
func (c *condition) compare(t term, orEqual bool) string {
	switch {
	case !t.null && t.nullsLast:
		return "(" + t.name + t.operator(orEqual) + c.bind(t.value) + " OR " + t.name + " IS NULL)"
	case !t.null:
		return t.name + t.operator(orEqual) + c.bind(t.value)
	// From here on the value is NULL, which no operator matches.
	case t.nullsLast && orEqual:
		return t.name + " IS NULL"
	case t.nullsLast:
		return never
	case orEqual:
		return always
	default:
		return t.name + " IS NOT NULL"
	}
}
