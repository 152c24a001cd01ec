package workload

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// maxTitleLines is how many lines, comments aside, may stand above the header.
const maxTitleLines = 10

var errOpenQuote = errors.New("a quote is never closed; double a quote that is part of a value")

// A tableFormat describes one kind of file to [readTable].
type tableFormat struct {
	// rowsAre says what the rows hold, such as "pings".
	rowsAre string
	// headerAdvice tells the user which header to write.
	headerAdvice string
	// commentMarks holds the characters that start a comment.
	commentMarks string
	// spaceSeparated allows a header whose columns are apart by spaces alone.
	spaceSeparated bool
	// chooseColumns returns the place in a header of each column that is wanted.
	chooseColumns func(h header) ([]int, error)
	// headerless, if set, lets a file have no header. It reports whether text is
	// meant as a row and not as a title, and if so, the layout that it implies.
	headerless func(text string) (l layout, isRow bool, err error)
}

// A row holds the values of the wanted columns, in the order that they were chosen.
type row struct {
	line
	values []string
	// wholeLine says that the table has one column, and that this line has no quotes.
	wholeLine bool
}

// readTable finds the header of a delimited text file, and calls visit with each
// row below it. It adds the line's number to visit's error.
func readTable(ctx context.Context, r io.Reader, format tableFormat, visit func(row) error) error {
	t := tableReader{tableFormat: format, visit: visit}
	if err := eachLine(ctx, r, MaxRecords, MaxInputBytes, t.read); err != nil {
		return err
	}
	switch {
	case t.quoted.Len() > 0:
		return t.quoteStart.invalid(errOpenQuote)
	case t.layout == nil && len(t.titles) > 0:
		return t.noHeader()
	case t.rows == 0:
		return fmt.Errorf("%w: no %s", ErrInvalid, t.rowsAre)
	}
	return nil
}

type tableReader struct {
	tableFormat
	visit func(row) error

	// What stands above the table.
	titles      []line
	lastComment string
	badHeader   error // why the last line that looked like a header was not one

	layout     *layout // nil until the header or first row is found
	headerText string
	rows       int

	// A row whose quoted value runs over several lines is gathered here.
	quoted     strings.Builder
	quoteStart line
}

func (t *tableReader) read(l line) error {
	switch {
	case t.quoted.Len() > 0:
		return t.continueQuoted(l)
	case l.isBlank():
		return nil
	case t.layout == nil:
		return t.readAboveTable(l)
	case l.text == t.headerText || t.isComment(l.text): // joined files repeat their header
		return nil
	case t.rows == 0 && t.takeHeader(l) == nil: // the line above was a title, such as "Links"
		return nil
	case t.layout.width > 1 && hasOpenQuote(l.text):
		t.quoteStart = l
		t.quoted.WriteString(l.text)
		return nil
	}
	return t.readRow(l)
}

// readAboveTable reads a line that may be a comment, a title, the header or the first row.
func (t *tableReader) readAboveTable(l line) error {
	if t.isComment(l.text) {
		t.lastComment = l.text
		return nil
	}
	if t.headerless != nil {
		if implied, isRow, err := t.headerless(l.text); isRow {
			return t.readFirstRow(l, implied, err)
		}
	}
	err := t.takeHeader(l)
	if err == nil {
		return nil
	}
	if !errors.Is(err, errNotHeader) {
		t.badHeader = l.invalid(fmt.Errorf("the header %.80q %w; %s", l.text, err, t.headerAdvice))
	}
	t.titles = append(t.titles, l)
	if len(t.titles) > maxTitleLines {
		return t.noHeader()
	}
	return nil
}

// takeHeader makes l the table's header, or says why it is not one.
func (t *tableReader) takeHeader(l line) error {
	found, err := t.parseHeader(l.text)
	if err == nil {
		t.layout = &found
		t.headerText = l.text
	}
	return err
}

// readFirstRow starts a table that has had no header, given what [tableFormat.headerless] made of l.
func (t *tableReader) readFirstRow(l line, implied layout, ambiguous error) error {
	for _, title := range t.titles {
		if implied.couldBeRow(title.text) { // a header with other names, or a bad row
			return t.notHeader(title)
		}
	}
	// Edge lists often name their columns in a comment.
	named, err := t.parseHeader(t.lastComment)
	switch {
	case err == nil && named.width == implied.width:
		implied.columns = named.columns
	case ambiguous != nil:
		return l.invalid(fmt.Errorf("%.80q %w", l.text, ambiguous))
	}
	t.layout = &implied
	return t.readRow(l)
}

func (t *tableReader) noHeader() error {
	if t.badHeader != nil {
		return t.badHeader
	}
	first := t.titles[0]
	return first.invalid(fmt.Errorf("no header at or below %.80q; %s", first.text, t.headerAdvice))
}

func (t *tableReader) notHeader(title line) error {
	if t.badHeader != nil {
		return t.badHeader
	}
	return title.invalid(fmt.Errorf("%.80q is neither a row nor a known header; %s, or start a title with #",
		title.text, t.headerAdvice))
}

// spreadsheetError matches a first cell such as #N/A or #DIV/0!, which marks a broken row.
var spreadsheetError = regexp.MustCompile(`^#(N/A|[A-Z/0]+[!?])`)

// isComment tells a comment from a line whose first value starts with a comment mark,
// such as the vehicle #12. That has no space after the mark, and fills a header's columns.
func (t *tableReader) isComment(text string) bool {
	text = strings.TrimSpace(text)
	if strings.IndexByte(t.commentMarks, text[0]) < 0 || spreadsheetError.MatchString(text) {
		return false
	}
	if len(text) == 1 || text[1] == ' ' {
		return true
	}
	if t.layout == nil {
		_, err := t.parseHeader(text)
		return err != nil
	}
	return t.headerText == "" || t.layout.width == 1 || !t.layout.fills(text)
}

func hasOpenQuote(text string) bool { return strings.Count(text, `"`)%2 == 1 }

func (t *tableReader) continueQuoted(l line) error {
	t.quoted.WriteString("\n" + l.text)
	if t.quoted.Len() > MaxLineBytes {
		return t.quoteStart.invalid(errOpenQuote)
	}
	if !hasOpenQuote(l.text) {
		return nil
	}
	whole := line{t.quoteStart.number, t.quoted.String()}
	t.quoted.Reset()
	return t.readRow(whole)
}

func (t *tableReader) readRow(l line) error {
	values, err := t.layout.values(l.text)
	if err == nil {
		t.rows++
		err = t.visit(row{l, values, t.layout.width == 1 && values[0] == strings.TrimSpace(l.text)})
	}
	if err != nil {
		return l.invalid(err)
	}
	return nil
}
