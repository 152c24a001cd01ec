package route

import "context"

// A stage is one part of a long job, which reports its progress and can be cancelled.
type stage struct {
	ctx        context.Context
	report     func(stage string, done, total int) // may be nil
	name       string
	done       int
	total      int
	nextReport int
}

// advance records n more units of work, reports about once a percent, and returns the
// context's error, if any.
func (s *stage) advance(n int) error {
	s.done += n
	if s.report != nil && s.done >= s.nextReport {
		s.report(s.name, s.done, s.total)
		s.nextReport = min(s.done+s.total/100+1, s.total)
	}
	return s.ctx.Err()
}
