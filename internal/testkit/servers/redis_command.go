package servers

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"
)

// RedisCommand sends one command, whose words hold no spaces, and whose reply is a
// status, number or text.
func RedisCommand(ctx context.Context, addr, command string) (string, error) {
	reply, err := redisCall(ctx, addr, strings.Fields(command)...)
	return strings.Join(reply, "\n"), err
}

// redisCall sends one command, and returns its reply with any arrays flattened.
func redisCall(ctx context.Context, addr string, args ...string) ([]string, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(10 * time.Second))
	request := fmt.Appendf(nil, "*%d\r\n", len(args))
	for _, arg := range args {
		request = fmt.Appendf(request, "$%d\r\n%s\r\n", len(arg), arg)
	}
	if _, err := conn.Write(request); err != nil {
		return nil, err
	}
	reply, err := appendReply(nil, bufio.NewReader(conn))
	if err != nil {
		return nil, fmt.Errorf("%.80s: %w", strings.Join(args, " "), err)
	}
	return reply, nil
}

func appendReply(dst []string, r *bufio.Reader) ([]string, error) {
	line, err := r.ReadString('\n')
	if err != nil {
		return nil, err
	}
	kind, rest := line[0], strings.TrimSpace(line[1:])
	size, _ := strconv.Atoi(rest)
	switch {
	case kind == '-':
		return nil, errors.New(rest)
	case kind == '*':
		for i := 0; i < size && err == nil; i++ {
			dst, err = appendReply(dst, r)
		}
		return dst, err
	case kind == '$' && size >= 0:
		text := make([]byte, size+len("\r\n"))
		_, err = io.ReadFull(r, text)
		return append(dst, string(text[:size])), err
	}
	return append(dst, rest), nil
}
