package workload

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var urlColumn = column{"url", [][]string{
	{"longurl", "originalurl", "targeturl", "destinationurl"},
	{"url", "urls"},
	{"link", "links", "uri", "href", "address", "website"},
}}

var urlTable = tableFormat{
	rowsAre:       "URLs",
	headerAdvice:  "write one URL such as https://example.org on each line, or name a column url",
	commentMarks:  "#",
	chooseColumns: func(h header) ([]int, error) { return h.choose(urlColumn) },
	headerless: func(text string) (layout, bool, error) {
		return layout{separator: noSeparator, width: 1, columns: []int{0}}, likeURL.MatchString(text), nil
	},
}

var (
	// likeURL matches a line that holds a URL or starts with a host, and so is no title.
	likeURL = regexp.MustCompile(`://|^\W*[\w-]+\.[A-Za-z]{2}`)
	// urlStart captures a URL's host, with any user and port.
	urlStart = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://([^/?#]*)`)
)

// ReadURLs reads absolute URLs: one on each line, or the column of a table whose
// header is url, long_url or link.
//
// A URL may hold commas, semicolons and bars. But if every line of a one-column
// file has the same one, it may be hiding a second column, and is refused unless
// its URLs are in quotes.
func ReadURLs(ctx context.Context, r io.Reader) ([]string, error) {
	var urls []string
	var first line
	suspects := ",;|" // the separators that every line so far has had
	err := readTable(ctx, r, urlTable, func(r row) error {
		url := r.values[0]
		if len(urls) == 0 {
			first = r.line
		}
		suspects = strings.Map(func(separator rune) rune {
			if r.wholeLine && strings.ContainsRune(url, separator) {
				return separator
			}
			return -1
		}, suspects)
		urls = append(urls, url)
		return checkURL(url)
	})
	if err != nil {
		return nil, err
	}
	if suspects != "" {
		return nil, first.invalid(secondColumn(first.text, "put each URL in quotes"))
	}
	return urls, nil
}

func checkURL(url string) error {
	if !utf8.ValidString(url) {
		return errors.New("not UTF-8 text; save the file as UTF-8")
	}
	start := urlStart.FindStringSubmatch(url)
	switch {
	case start == nil || strings.HasSuffix(url, "://"):
		return fmt.Errorf("%.80q does not start like https://; %s", url, urlTable.headerAdvice)
	case strings.ContainsFunc(url, unicode.IsSpace):
		return secondColumn(url, "write a space as %20")
	case strings.ContainsAny(start[1], `,;|"`):
		return secondColumn(url, "correct its host")
	}
	return nil
}

func secondColumn(text, otherFix string) error {
	return fmt.Errorf("%.80q may be a URL and a second column; add a header that names each column, such as url,title, or %s",
		text, otherFix)
}
