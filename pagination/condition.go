package pagination

import (
	"strconv"
	"strings"
)

const (
	always = "1=1"
	never  = "1=0"
)

// A sqlWriter writes conditions and sort orders. It collects arguments in the order
// their placeholders are written.
type sqlWriter struct {
	dialect Dialect
	names   []string
	args    []any
}

func (w *sqlWriter) bind(v any) string {
	w.args = append(w.args, v)
	if w.dialect != Dollar {
		return "?"
	}
	return "$" + strconv.Itoa(len(w.args))
}

// inRange returns the conditions that together select r.
func (w *sqlWriter) inRange(r indexRange) []string {
	if r.empty {
		return []string{never}
	}
	var conditions []string
	for i, t := range r.terms[:r.equal] {
		switch {
		case t.value == nil:
			conditions = append(conditions, w.names[i]+" IS NULL")
		case w.dialect == Dollar && i == len(r.terms)-2 && r.compared > 0:
			// Given status = 1, Postgres drops status from ORDER BY status, id. It may
			// then walk the primary key and filter, past any number of other rows.
			// Two bounds leave the order as it is, so that only the right index has it.
			value := w.bind(t.value)
			conditions = append(conditions, w.names[i]+" >= "+value, w.names[i]+" <= "+value)
		default:
			conditions = append(conditions, w.names[i]+" = "+w.bind(t.value))
		}
	}
	if r.compared > 0 {
		conditions = append(conditions, w.compareRow(r.terms, r.equal, r.equal+r.compared, r.inclusive))
	}
	if r.before != nil {
		reversed := term{desc: !r.terms[r.equal].desc}
		conditions = append(conditions, w.names[r.equal]+reversed.operator(false)+w.bind(r.before))
	}
	if r.values != "" {
		conditions = append(conditions, w.names[r.equal]+string(r.values))
	}
	return conditions
}

// compareRow selects the rows that sort after terms[from:to], which run one way and are not NULL.
func (w *sqlWriter) compareRow(terms []term, from, to int, orEqual bool) string {
	operator := terms[from].operator(orEqual)
	if to-from == 1 {
		return w.names[from] + operator + w.bind(terms[from].value)
	}
	var values []string
	for _, t := range terms[from:to] {
		values = append(values, w.bind(t.value))
	}
	return "(" + strings.Join(w.names[from:to], ", ") + ")" + operator + "(" + strings.Join(values, ", ") + ")"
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

// rangeOrder returns the ORDER BY list for r.
func (w *sqlWriter) rangeOrder(r indexRange) string {
	if w.dialect == Dollar {
		return w.wholeOrder(r.terms)
	}
	// Moving NULLs keeps SQLite from using the index, so it is done only where it must be.
	lookahead := r.needsLookahead(w.dialect)
	sorts := make([]string, len(r.terms))
	for i, t := range r.terms {
		if i <= r.equal || lookahead {
			t.nullable = false
		}
		sorts[i] = w.sort(w.names[i], t)
	}
	// The equal columns decide nothing, but the list may not be empty.
	return strings.Join(sorts[min(r.equal, len(sorts)-1):], ", ")
}

// wholeOrder returns the ORDER BY list that is right for any rows.
func (w *sqlWriter) wholeOrder(terms []term) string {
	sorts := make([]string, len(terms))
	for i, t := range terms {
		sorts[i] = w.sort(w.names[i], t)
	}
	return strings.Join(sorts, ", ")
}

// sort returns one column's part of an ORDER BY list.
func (w *sqlWriter) sort(name string, t term) string {
	plain := name + direction(t.desc)
	switch {
	case w.dialect == Dollar && t.nullsLast && t.nullable:
		return plain + " NULLS LAST"
	case w.dialect == Dollar && t.nullable:
		return plain + " NULLS FIRST"
	case t.nullsOutOfPlace(): // MySQL has no NULLS FIRST, nor has SQLite before 3.30
		return "(" + name + " IS NULL)" + direction(!t.nullsLast) + ", " + plain
	default:
		return plain
	}
}

func direction(desc bool) string {
	if desc {
		return " DESC"
	}
	return " ASC"
}

// after selects, in one condition, all the rows that sort after terms[from:].
//
// A row comparison, (a, b) > (x, y), is right only when all columns run one way and
// none is NULL. Otherwise this writes
//
//	a >= x AND (a > x OR b < y)
//
// which means the same as the usual a > x OR (a = x AND b < y), and begins with
// a plain range on a that an index can seek to.
func (w *sqlWriter) after(terms []term, from int, inclusive bool) string {
	first := terms[from]
	if from == len(terms)-1 {
		return w.compare(w.names[from], first, inclusive)
	}
	asRow := w.dialect == Dollar
	for _, t := range terms[from:] {
		asRow = asRow && !t.nullable && t.desc == first.desc
	}
	if asRow {
		return w.compareRow(terms, from, len(terms), inclusive)
	}
	atOrAfter := w.compare(w.names[from], first, true)
	strictlyAfter := w.compare(w.names[from], first, false)
	tieBreak := w.after(terms, from+1, inclusive)
	return "(" + atOrAfter + " AND (" + strictlyAfter + " OR " + tieBreak + "))"
}

// compare selects the rows that sort after t's value in that column alone.
func (w *sqlWriter) compare(name string, t term, orEqual bool) string {
	switch {
	case t.value != nil && t.nullsLast:
		return "(" + name + t.operator(orEqual) + w.bind(t.value) + " OR " + name + " IS NULL)"
	case t.value != nil:
		return name + t.operator(orEqual) + w.bind(t.value)
	// From here on the value is NULL, which no operator matches.
	case t.nullsLast && orEqual:
		return name + " IS NULL"
	case t.nullsLast:
		return never
	case orEqual:
		return always
	default:
		return name + " IS NOT NULL"
	}
}
