package scene

import "iter"

// A process is a call that stops before each of its writes, so that a student can run it a
// write at a time, race it with another, or crash it. The package under it is unchanged:
// its store calls pause. It is a coroutine, so every replay takes the same course.
type process struct {
	stage *stage
	// next names what the process will do when it resumes. It is empty once it has ended.
	next string

	pull  func() (string, bool)
	yield func(string) bool
	stop  func()
}

// crash is the panic that unwinds a process, so that none of its error handling runs.
type crash struct{}

// spawn runs work up to its first pause.
func (s *stage) spawn(work func()) *process {
	p := &process{stage: s}
	p.pull, p.stop = iter.Pull(func(yield func(string) bool) {
		defer func() {
			if cause := recover(); cause != nil && cause != (crash{}) {
				panic(cause)
			}
		}()
		p.yield = yield
		work()
	})
	s.processes = append(s.processes, p)
	p.resume()
	return p
}

// running reports whether p has started and not ended. It may be nil.
func (p *process) running() bool { return p != nil && p.next != "" }

// resume runs p up to its next pause, or to its end.
func (p *process) resume() {
	p.stage.current = p
	p.next, _ = p.pull()
	p.stage.current = nil
}

// kill ends p where it is.
func (p *process) kill() {
	p.stop()
	p.next = ""
}

// pause suspends the running process, if there is one, before it does what next names.
func (s *stage) pause(next string) {
	if p := s.current; p != nil && !p.yield(next) {
		panic(crash{})
	}
	s.show()
}

func (s *stage) stopProcesses() {
	for _, p := range s.processes {
		p.kill()
	}
}
