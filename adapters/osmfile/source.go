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
	m := &meter{r: io.NewSectionReader(s.file, 0, s.size), source: s, stage: stage}
	err := decode(ctx, m, v)
	var disk *fs.PathError
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil, errors.As(err, &disk):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return fmt.Errorf("%w: it ends early; was the download cut short?", ErrInvalid)
	}
	return fmt.Errorf("%w: %w", ErrInvalid, err)
}

// decode picks the decompressor and the reader by the first bytes.
func decode(ctx context.Context, file io.Reader, v visitor) error {
	r := bufio.NewReaderSize(file, 64<<10)
	// A Peek that fails comes back short, and the next read fails the same way.
	switch head, _ := r.Peek(3); {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		z, err := gzip.NewReader(r)
		if err != nil {
			return err
		}
		r = bufio.NewReader(z)
	case string(head) == "BZh":
		r = bufio.NewReader(bzip2.NewReader(r))
	}
	if head, _ := r.Peek(32); bytes.HasPrefix(head, []byte{0, 0}) && bytes.Contains(head, []byte("OSMHeader")) {
		return readPBF(ctx, r, v)
	}

	first, _ := r.Peek(1)
	hadBOM := len(first) == 1 && first[0] >= utf8.RuneSelf // XML and JSON start with ASCII
	r = bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	head, err := r.Peek(r.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	switch head = bytes.TrimSpace(head); {
	case len(head) == 0:
		return errors.New("it is empty")
	case head[0] == '<':
		return readXML(&elementReader{ctx: ctx, r: r}, hadBOM, v)
	case head[0] == '{':
		// Package json would silently replace bytes that are not UTF-8, and so garble names.
		return readJSON(&elementReader{ctx: ctx, r: transform.NewReader(r, encoding.UTF8Validator)}, v)
	}
	return errFormat
}

// meter reports each percent of the file as it is read.
type meter struct {
	source
	r             io.Reader
	stage         string
	read, percent int64
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.r.Read(p)
	m.read += int64(n)
	if n > 0 && m.progress != nil && m.read*100/m.size > m.percent {
		m.percent = m.read * 100 / m.size
		m.progress(m.stage, int((m.read+1023)>>10), int((m.size+1023)>>10))
	}
	return n, err
}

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
