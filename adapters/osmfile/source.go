package osmfile

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errFormat = errors.New("not OpenStreetMap PBF, XML or Overpass JSON (plain, gzip or bzip2)")

// source is a file that can be read more than once.
type source struct {
	file     io.ReaderAt
	size     int64
	progress func(stage string, done, total int)
}

// scan makes one pass over the file.
func (s source) scan(ctx context.Context, stage string, v visitor) error {
	r := &progressReader{r: io.NewSectionReader(s.file, 0, s.size), source: s, stage: stage}
	err := decode(ctx, r, v)
	var diskErr *fs.PathError
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil, errors.As(err, &diskErr):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return fmt.Errorf("%w: it ends early; was the download cut short?", ErrInvalid)
	}
	return fmt.Errorf("%w: %w", ErrInvalid, err)
}

// decode picks the decompressor and the format's reader by the first bytes.
func decode(ctx context.Context, file io.Reader, v visitor) error {
	r, err := decompressed(file)
	if err != nil {
		return err
	}
	head, _ := r.Peek(32) // a Peek that fails comes back short, and the next read fails the same way
	if isPBF(head) {
		return readPBF(ctx, r, v)
	}

	hadBOM := len(head) > 0 && head[0] >= utf8.RuneSelf // XML and JSON themselves start with ASCII
	text := bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	head, err = text.Peek(text.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	head = bytes.TrimSpace(head)
	switch {
	case len(head) == 0:
		return errors.New("it is empty")
	case head[0] == '<':
		return readXML(&elementReader{ctx: ctx, r: text}, hadBOM, v)
	case head[0] == '{':
		// Package json would silently replace bytes that are not UTF-8, and so garble names.
		return readJSON(&elementReader{ctx: ctx, r: transform.NewReader(text, encoding.UTF8Validator)}, v)
	}
	return errFormat
}

// decompressed returns the file's content, unpacked if it is gzip or bzip2.
func decompressed(file io.Reader) (*bufio.Reader, error) {
	r := bufio.NewReaderSize(file, 64<<10)
	head, _ := r.Peek(3)
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		z, err := gzip.NewReader(r)
		if err != nil {
			return nil, err
		}
		return bufio.NewReader(z), nil
	case string(head) == "BZh":
		return bufio.NewReader(bzip2.NewReader(r)), nil
	}
	return r, nil
}

// A progressReader reports each percent of the file as it is read.
type progressReader struct {
	source
	r               io.Reader
	stage           string
	bytesRead       int64
	reportedPercent int64
}

func (pr *progressReader) Read(p []byte) (int, error) {
	n, err := pr.r.Read(p)
	if n == 0 || pr.progress == nil {
		return n, err
	}
	pr.bytesRead += int64(n)
	percent := pr.bytesRead * 100 / pr.size
	if percent > pr.reportedPercent {
		pr.reportedPercent = percent
		pr.progress(pr.stage, kibibytes(pr.bytesRead), kibibytes(pr.size))
	}
	return n, err
}

// kibibytes rounds up.
func kibibytes(size int64) int { return int((size + 1023) / 1024) }

// elementReader stops a text decoder when its context ends, or when it has
// buffered MaxElementBytes without finishing an element.
type elementReader struct {
	ctx  context.Context
	r    io.Reader
	used int
}

func (e *elementReader) nextElement() { e.used = 0 }

func (e *elementReader) Read(p []byte) (int, error) {
	if err := e.ctx.Err(); err != nil {
		return 0, err
	}
	if e.used > MaxElementBytes {
		return 0, fmt.Errorf("an element is over %d bytes", MaxElementBytes)
	}
	n, err := e.r.Read(p)
	e.used += n
	return n, err
}
