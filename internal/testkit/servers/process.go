package servers

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

// startTimeout is generous because a JVM can be slow on a busy machine.
const startTimeout = 2 * time.Minute

// ErrMissing reports that a server's program is not installed.
var ErrMissing = errors.New("not installed")

// A Server is one server process. After Kill, Start brings it back at
// the same address with the same folder. It is not safe for concurrent use.
type Server struct {
	// Addr is the loopback host and port, and URL the same as clients write it.
	Addr, URL string
	// Dir holds the server's data and log.
	Dir string

	args   []string
	env    []string
	asUser bool      // the program refuses to run as root
	crash  os.Signal // ends it at once
	ready  func(ctx context.Context) error

	process *os.Process
	exited  chan struct{}
}

// newServer picks an address and a folder, once it has found the programs.
func newServer(programs ...string) (*Server, error) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			return nil, fmt.Errorf("%s is %w", program, ErrMissing)
		}
	}
	addr, err := FreeAddr()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "gathuni-"+programs[0]+"-")
	if err != nil {
		return nil, err
	}
	s := &Server{Addr: addr, Dir: dir, crash: os.Kill}
	s.ready = func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.Addr)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	return s, nil
}

// FreeAddr returns a loopback address that nothing listens on. Its port is below
// those that the system gives to outgoing connections, so it stays free while a
// server restarts.
func FreeAddr() (string, error) {
	var err error
	for range 100 {
		var listener net.Listener
		if listener, err = net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(10_000+rand.IntN(22_000))); err == nil {
			return listener.Addr().String(), listener.Close()
		}
	}
	return "", err
}

func port(addr string) string {
	_, port, _ := net.SplitHostPort(addr)
	return port
}

func (s *Server) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = s.Dir, append(os.Environ(), s.env...)
	Detach(cmd)
	if s.asUser {
		dropRoot(cmd)
	}
	return cmd
}

// run runs one of the server's tools to its end.
func (s *Server) run(ctx context.Context, args ...string) (string, error) {
	out, err := s.command(ctx, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", args[0], err, out)
	}
	return string(out), nil
}

// launch starts a new server unless setting it up failed, and leaves nothing
// behind after an error.
func (s *Server) launch(ctx context.Context, setup error) (*Server, error) {
	err := setup
	if err == nil {
		err = s.Start(ctx)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Start runs the server, unless it is running, and waits until it is ready.
func (s *Server) Start(ctx context.Context) error {
	if s.process != nil {
		return nil
	}
	log, err := os.Create(filepath.Join(s.Dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := s.command(context.WithoutCancel(ctx), s.args...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		if err = s.ready(ctx); err == nil {
			return nil
		}
		select {
		case <-time.After(25 * time.Millisecond):
			continue
		case <-exited:
		case <-ctx.Done():
		}
		s.Kill()
		said, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%s did not start: %w\n%s", s.args[0], err, said[max(0, len(said)-4000):])
	}
}

// Kill ends the server as a crash would, with no chance to save anything.
func (s *Server) Kill() {
	if s.process == nil {
		return
	}
	_ = s.process.Signal(s.crash)
	select {
	case <-s.exited:
	case <-time.After(30 * time.Second):
		_ = s.process.Kill()
		<-s.exited
	}
	s.process = nil
}

// Close kills the server and deletes its folder.
func (s *Server) Close() {
	s.Kill()
	_ = os.RemoveAll(s.Dir)
}
