package workload

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A line is one line of an input, without its ending.
type line struct {
	number int // from 1
	text   string
}

// invalid returns an [ErrInvalid] that names the line.
func (l line) invalid(cause error) error {
	return fmt.Errorf("%w: line %d: %w", ErrInvalid, l.number, cause)
}

// isBlank also counts a spreadsheet's empty row, which holds only separators.
func (l line) isBlank() bool {
	return !strings.ContainsFunc(l.text, func(r rune) bool {
		return !unicode.IsSpace(r) && !strings.ContainsRune(`,;|"`, r)
	})
}

// eachLine calls visit with every line of r, which may be gzipped, until visit fails.
// It refuses an input of over maxLines, or over maxBytes once decompressed.
func eachLine(ctx context.Context, r io.Reader, maxLines int, maxBytes int64, visit func(line) error) error {
	plain, err := gunzipIfNeeded(r)
	if err != nil {
		return fmt.Errorf("%w: gzip: %w", ErrInvalid, err)
	}
	bounded := &io.LimitedReader{R: plain, N: maxBytes + 1}
	scanner := bufio.NewScanner(transform.NewReader(bounded, textunicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, MaxLineBytes+len("\r\n"))
	scanner.Split(splitLines)

	number := 1
	// After a read error the scanner still yields the line that was cut short, so check Err too.
	for scanner.Scan() && scanner.Err() == nil {
		if err := ctx.Err(); err != nil {
			return err
		}
		if number > maxLines || bounded.N == 0 {
			return fmt.Errorf("%w: over %d lines or %d bytes", ErrInvalid, maxLines, maxBytes)
		}
		if err := visit(line{number, scanner.Text()}); err != nil {
			return err
		}
		number++
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("%w: line %d is over %d bytes", ErrInvalid, number, MaxLineBytes)
	}
	if err := scanner.Err(); err != nil {
		return fmt.Errorf("workload: line %d: %w", number, err)
	}
	return nil
}

func gunzipIfNeeded(r io.Reader) (io.Reader, error) {
	const gzipMagic = "\x1f\x8b"
	buffered := bufio.NewReader(r)
	if start, _ := buffered.Peek(len(gzipMagic)); string(start) == gzipMagic {
		return gzip.NewReader(buffered)
	}
	return buffered, nil
}

// splitLines is [bufio.ScanLines] that also ends a line at a lone CR.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	i := bytes.IndexAny(data, "\r\n")
	if i >= 0 && data[i] == '\r' && i+1 < len(data) && data[i+1] != '\n' {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}
