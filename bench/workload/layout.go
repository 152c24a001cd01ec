package workload

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
)

// Besides a character, a separator can be one of these.
const (
	spaces      rune = ' ' // any run of white space
	noSeparator rune = 0   // the line is one value
)

// A layout says how to read a table's rows.
type layout struct {
	separator rune
	width     int   // how many columns the table has
	columns   []int // the places of the wanted ones
}

// separatorsIn lists the separators that text may be using, likeliest first.
func separatorsIn(text string) []rune {
	var found []rune
	for _, separator := range "\t;|," {
		if strings.ContainsRune(strings.TrimSpace(text), separator) {
			found = append(found, separator)
		}
	}
	if len(found) == 0 {
		return []rune{noSeparator, spaces}
	}
	return found
}

// split returns the fields of a line, without their quotes.
func split(text string, separator rune) ([]string, error) {
	switch {
	case separator == noSeparator:
		return []string{unquote(strings.TrimSpace(text))}, nil
	case separator == spaces:
		fields := strings.Fields(text)
		for i := range fields {
			fields[i] = unquote(fields[i])
		}
		return fields, nil
	case !strings.Contains(text, `"`):
		return strings.Split(text, string(separator)), nil
	}
	r := csv.NewReader(strings.NewReader(strings.TrimRight(text, " ")))
	r.Comma = separator
	r.TrimLeadingSpace = separator != '\t'
	return r.Read()
}

// unquote removes the CSV quotes from a field that has them.
func unquote(field string) string {
	if len(field) < 2 || field[0] != '"' || field[len(field)-1] != '"' {
		return field
	}
	return strings.ReplaceAll(field[1:len(field)-1], `""`, `"`)
}

// usedWidth counts fields up to the last that is not empty.
func usedWidth(fields []string) int {
	width := len(fields)
	for width > 0 && strings.TrimSpace(fields[width-1]) == "" {
		width--
	}
	return width
}

// fills reports whether text has a value in each wanted column, and none past the table's last.
func (l layout) fills(text string) bool {
	fields, err := split(text, l.separator)
	width := usedWidth(fields)
	return err == nil && width > slices.Max(l.columns) && width <= l.width
}

// couldBeRow reports whether text has several columns, as the rows do. Where spaces
// are the separator, a line with more words than the table has columns is a sentence.
func (l layout) couldBeRow(text string) bool {
	fields, _ := split(text, l.separator)
	width := usedWidth(fields)
	return width > 1 && (l.separator != spaces || width <= l.width)
}

// values returns the wanted columns of a row.
func (l layout) values(text string) ([]string, error) {
	fields, err := split(text, l.separator)
	if err != nil {
		return nil, fmt.Errorf("%.80q has a misplaced quote; quote whole values, and double the quotes inside them", text)
	}
	// A spare value means that a separator stands inside a field, and that the
	// columns after it have shifted.
	if width := usedWidth(fields); width > l.width {
		return nil, fmt.Errorf("%.80q has %d columns, and the table has %d; put quotes around a value that holds %q",
			text, width, l.width, l.separator)
	}
	if len(fields) <= slices.Max(l.columns) {
		return nil, fmt.Errorf("%.80q has %d of the %d columns; fill them, with %q between",
			text, len(fields), l.width, l.separator)
	}
	values := make([]string, len(l.columns))
	for i, place := range l.columns {
		values[i] = strings.TrimSpace(fields[place])
	}
	return values, nil
}
