// Package faultproxy is a loopback TCP proxy for tests. It stands between a
// client and a server and breaks their connection on demand.
package faultproxy

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A Proxy forwards connections to one server. It is safe for concurrent use.
type Proxy struct {
	listener net.Listener
	target   string
	wg       sync.WaitGroup

	delay    atomic.Int64
	hanging  atomic.Bool
	refusing atomic.Bool
	lost     atomic.Int64

	mu    sync.Mutex
	links map[*link]struct{} // nil once the test has ended
	traps [][]byte
}

// A link is one client's connection and its counterpart to the server.
type link struct {
	client, server net.Conn
	doomed         atomic.Bool // the next reply is to be lost
	closed         atomic.Bool
}

func (l *link) close() {
	l.closed.Store(true)
	l.client.Close()
	l.server.Close()
}

// New starts a proxy to the server at addr, and stops it when the test ends.
func New(tb testing.TB, addr string) *Proxy {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	p := &Proxy{listener: listener, target: addr, links: map[*link]struct{}{}}
	p.wg.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.wg.Go(func() { p.serve(client) })
		}
	})
	tb.Cleanup(func() {
		listener.Close()
		p.mu.Lock()
		for l := range p.links {
			l.close()
		}
		p.links = nil
		p.mu.Unlock()
		p.wg.Wait()
	})
	return p
}

// Addr returns the address that clients dial.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// LoseReply lets the next request that contains text, in any letter case, reach
// the server, and cuts its connection when the reply starts. Empty text matches
// any request. Each call loses one reply.
func (p *Proxy) LoseReply(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.traps = append(p.traps, bytes.ToLower([]byte(text)))
}

// Lost returns the number of replies lost so far.
func (p *Proxy) Lost() int { return int(p.lost.Load()) }

// Delay holds back each piece of every reply for d.
func (p *Proxy) Delay(d time.Duration) { p.delay.Store(int64(d)) }

// Hang keeps connections open and forwards nothing until [Proxy.Heal].
func (p *Proxy) Hang() { p.hanging.Store(true) }

// Refuse cuts every connection, and each new one until [Proxy.Heal].
func (p *Proxy) Refuse() {
	p.refusing.Store(true)
	p.Cut()
}

// Cut closes the connections that are open now.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		l.close()
	}
}

// Heal ends every fault, and forgets the replies that were still to be lost.
func (p *Proxy) Heal() {
	p.Delay(0)
	p.hanging.Store(false)
	p.refusing.Store(false)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.traps = nil
}

func (p *Proxy) serve(client net.Conn) {
	server, err := net.DialTimeout("tcp", p.target, time.Second)
	if err != nil {
		client.Close()
		return
	}
	l := &link{client: client, server: server}
	p.mu.Lock()
	if p.links == nil || p.refusing.Load() {
		l.close()
	} else {
		p.links[l] = struct{}{}
	}
	p.mu.Unlock()

	p.wg.Go(func() {
		p.forward(l, client, server, func(request []byte) bool {
			if p.spring(request) {
				l.doomed.Store(true)
			}
			return true
		})
	})
	p.forward(l, server, client, func([]byte) bool {
		if l.doomed.Load() {
			p.lost.Add(1)
			return false
		}
		time.Sleep(time.Duration(p.delay.Load()))
		return true
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.links, l)
}

// forward copies one direction of a link until it breaks or pass says no.
func (p *Proxy) forward(l *link, from, to net.Conn, pass func([]byte) bool) {
	defer l.close()
	buf := make([]byte, 64<<10)
	for {
		n, err := from.Read(buf)
		for p.hanging.Load() && !l.closed.Load() {
			time.Sleep(5 * time.Millisecond)
		}
		if err != nil || l.closed.Load() || !pass(buf[:n]) {
			return
		}
		if _, err := to.Write(buf[:n]); err != nil {
			return
		}
	}
}

// spring reports whether request sets off the oldest trap, and uses it up.
func (p *Proxy) spring(request []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.traps) == 0 || !bytes.Contains(bytes.ToLower(request), p.traps[0]) {
		return false
	}
	p.traps = p.traps[1:]
	return true
}
