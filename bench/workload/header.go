package workload

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// errNotHeader reports a line that names none of the wanted columns.
var errNotHeader = errors.New("not a header")

// A header holds a table's column names, reduced to their letters in lower case:
// "Vehicle ID" and "vehicle_id" are both "vehicleid".
type header []string

func newHeader(fields []string) header {
	h := make(header, len(fields))
	for i, field := range fields {
		h[i] = strings.Map(func(r rune) rune {
			if !unicode.IsLetter(r) {
				return -1
			}
			return unicode.ToLower(r)
		}, field)
	}
	return h
}

// A column is something that a reader wants from a table.
type column struct {
	name string
	// headings lists the names that it goes by, in groups, best first. A header with
	// two names from the first group that it has any of is ambiguous.
	headings [][]string
}

// find returns the place of c in h, or -1.
func (h header) find(c column) (int, error) {
	for _, group := range c.headings {
		inGroup := func(name string) bool { return slices.Contains(group, name) }
		place := slices.IndexFunc(h, inGroup)
		if place < 0 {
			continue
		}
		rest := h[place+1:]
		if other := slices.IndexFunc(rest, inGroup); other >= 0 {
			return -1, fmt.Errorf("has both %q and %q for %s", h[place], rest[other], c.name)
		}
		return place, nil
	}
	return -1, nil
}

// choose returns the place of each column, and fails unless h has them all.
func (h header) choose(columns ...column) ([]int, error) {
	var places []int
	var missing []string
	for _, c := range columns {
		place, err := h.find(c)
		if err != nil {
			return nil, err
		}
		if place < 0 {
			missing = append(missing, c.name)
		}
		places = append(places, place)
	}
	switch len(missing) {
	case 0:
		return places, nil
	case len(columns):
		return nil, errNotHeader
	}
	return nil, fmt.Errorf("has no column for %s", strings.Join(missing, " or "))
}

// parseHeader returns the layout that text describes, under the separator that makes it a header.
func (f tableFormat) parseHeader(text string) (layout, error) {
	text = strings.TrimPrefix(strings.TrimPrefix(text, "# "), "% ")
	problem := errNotHeader
	for _, separator := range separatorsIn(text) {
		fields, err := split(text, separator)
		if err != nil || separator == spaces && !f.spaceSeparated {
			continue
		}
		columns, err := f.chooseColumns(newHeader(fields))
		if err == nil {
			return layout{separator: separator, width: len(fields), columns: columns}, nil
		}
		if errors.Is(problem, errNotHeader) {
			problem = err
		}
	}
	return layout{}, problem
}
