package loadgen

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const (
	// answerTimeout is how long a server may take over one answer.
	answerTimeout  = 10 * time.Second
	maxAnswerBytes = 1 << 20
)

var errAnswer = errors.New("loadgen: the answer is not HTTP/1.1 with a Content-Length, of at most 1 MiB")

// A conn is a keep-alive connection with one request in flight. It takes the place of
// net/http's client, which costs more for a request than the servers under test do.
type conn struct {
	socket  net.Conn
	release func() bool
	in, out []byte
	status  int // of the last answer
}

// dial returns a connection that closes when ctx ends.
func (t *Target) dial(ctx context.Context) (*conn, error) {
	socket, err := (&net.Dialer{Timeout: answerTimeout}).DialContext(ctx, "tcp", t.addr)
	if err != nil {
		return nil, fmt.Errorf("loadgen: %w", err)
	}
	return &conn{socket: socket, release: context.AfterFunc(ctx, func() { socket.Close() })}, nil
}

func (c *conn) close() {
	c.release()
	c.socket.Close()
}

// call is exchange with a time limit.
func (c *conn) call(r *Request) ([]byte, error) {
	if err := c.socket.SetDeadline(time.Now().Add(answerTimeout)); err != nil {
		return nil, fmt.Errorf("loadgen: %w", err)
	}
	return c.exchange(r)
}

// exchange sends r and returns the answer's body, which lasts until the next call.
// The connection is of no more use after any error but [ErrStatus].
func (c *conn) exchange(r *Request) ([]byte, error) {
	wire := r.wire
	if r.stamp != 0 {
		c.out = append(c.out[:0], wire...)
		strconv.AppendInt(c.out[:r.stamp], time.Now().UnixMilli(), 10) // 13 digits, in place
		wire = c.out
	}
	if _, err := c.socket.Write(wire); err != nil {
		return nil, fmt.Errorf("loadgen: %w", err)
	}
	status, body, err := c.read()
	if c.status = status; err == nil && status != r.status {
		line, _, _ := bytes.Cut(wire, []byte(" HTTP/"))
		err = fmt.Errorf("%w: %s gave %d, not %d: %.200q", ErrStatus, line, status, r.status, body)
	}
	return body, err
}

func (c *conn) read() (status int, body []byte, err error) {
	c.in = c.in[:0]
	for start, length := -1, 0; len(c.in) <= maxAnswerBytes; {
		c.in = slices.Grow(c.in, 8<<10)
		n, err := c.socket.Read(c.in[len(c.in):cap(c.in)])
		if err != nil {
			return 0, nil, fmt.Errorf("loadgen: reading an answer: %w", err)
		}
		c.in = c.in[:len(c.in)+n]
		if start < 0 {
			head, _, whole := bytes.Cut(c.in, []byte("\r\n\r\n"))
			if !whole {
				continue
			}
			if status, length, err = parseHead(head); err != nil {
				return 0, nil, err
			}
			start = len(head) + 4
		}
		if len(c.in)-start >= length {
			return status, c.in[start:], nil
		}
	}
	return 0, nil, errAnswer
}

func parseHead(head []byte) (status, length int, err error) {
	rest, ok := bytes.CutPrefix(head, []byte("HTTP/1.1 "))
	if status, err = strconv.Atoi(string(rest[:min(3, len(rest))])); !ok || err != nil {
		return 0, 0, errAnswer
	}
	if status == http.StatusNoContent {
		return status, 0, nil
	}
	const name = "Content-Length:"
	for line := range bytes.Lines(rest) {
		if len(line) > len(name) && bytes.EqualFold(line[:len(name)], []byte(name)) {
			if length, err = strconv.Atoi(string(bytes.TrimSpace(line[len(name):]))); err == nil && length >= 0 {
				return status, length, nil
			}
		}
	}
	return 0, 0, errAnswer
}
