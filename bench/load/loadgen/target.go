package loadgen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
)

var (
	// ErrInvalid reports a bad argument or setting.
	ErrInvalid = errors.New("loadgen: invalid setting")
	// ErrRemote reports a server that is neither on loopback nor declared the caller's own.
	ErrRemote = errors.New("loadgen: the server is not on loopback")
	// ErrStatus reports an answer with another status than its request expects.
	ErrStatus = errors.New("loadgen: unexpected status")
)

// TargetOptions configures a [Target].
type TargetOptions struct {
	// Own says that the server is the caller's to load, and allows any host.
	Own bool
}

// A Target is a server to load.
type Target struct {
	host string // for the Host header
	addr string // to dial
}

// NewTarget returns the server at a URL such as http://127.0.0.1:8081. It does no I/O.
func NewTarget(rawURL string, opts *TargetOptions) (*Target, error) {
	u, err := url.Parse(rawURL)
	if err != nil || u.Hostname() == "" || strings.TrimSuffix(rawURL, "/") != "http://"+u.Host {
		return nil, fmt.Errorf("%w: the URL must be like http://127.0.0.1:8081", ErrInvalid)
	}
	host := u.Hostname()
	if host == "localhost" {
		host = "127.0.0.1" // so that no resolver has a say
	}
	if ip, _ := netip.ParseAddr(host); !ip.IsLoopback() && !cmp.Or(opts, &TargetOptions{}).Own {
		return nil, fmt.Errorf("%w: %s", ErrRemote, host)
	}
	return &Target{host: u.Host, addr: net.JoinHostPort(host, cmp.Or(u.Port(), "80"))}, nil
}

// URL returns the server's, with no final slash.
func (t *Target) URL() string { return "http://" + t.host }

// A Request is the bytes to send and the status to expect.
type Request struct {
	wire   []byte
	status int
	stamp  int // where in wire the time of sending goes, or 0
}

// A Script is requests to send in order, again and again.
type Script []Request

// Request builds a request. The token and the JSON body may be empty. All the
// arguments go on the wire as they are, so the path must be escaped already.
func (t *Target) Request(method, path, token, body string, status int) Request {
	wire := fmt.Appendf(nil, "%s %s HTTP/1.1\r\nHost: %s\r\n", method, path, t.host)
	if token != "" {
		wire = fmt.Appendf(wire, "Authorization: Bearer %s\r\n", token)
	}
	if body != "" {
		wire = fmt.Appendf(wire, "Content-Type: application/json\r\nContent-Length: %d\r\n", len(body))
	}
	return Request{wire: append(append(wire, "\r\n"...), body...), status: status}
}

// Do sends one request on a connection of its own, and returns the whole answer as it
// came: status line, headers and body.
func (t *Target) Do(ctx context.Context, r Request) ([]byte, error) {
	c, err := t.dial(ctx)
	if err != nil {
		return nil, err
	}
	defer c.close()
	_, err = c.call(&r)
	return c.in, err
}
