package main

import (
	"net/http"
	"slices"
	"sync"

	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/tripfsm"
)

// Limits on one instance's streams of live updates.
const (
	maxStreams     = 20_000
	maxUserStreams = 8
	streamBacklog  = 16
)

// streams passes each change of a trip to the open streams of its rider and driver.
type streams struct {
	mu     sync.Mutex
	byUser map[int64][]chan *tripfsm.Change
	total  int
}

func (s *streams) open(user int64) (chan *tripfsm.Change, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case len(s.byUser[user]) >= maxUserStreams:
		return nil, web.Errorf(http.StatusTooManyRequests, "you already follow live updates in %d other places", maxUserStreams)
	case s.total >= maxStreams:
		return nil, web.Errorf(http.StatusServiceUnavailable, "the service is too busy for live updates just now")
	case s.byUser == nil:
		s.byUser = map[int64][]chan *tripfsm.Change{}
	}
	changes := make(chan *tripfsm.Change, streamBacklog)
	s.byUser[user] = append(s.byUser[user], changes)
	s.total++
	return changes, nil
}

func (s *streams) close(user int64, changes chan *tripfsm.Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total--
	s.byUser[user] = slices.DeleteFunc(s.byUser[user], func(c chan *tripfsm.Change) bool { return c == changes })
	if len(s.byUser[user]) == 0 {
		delete(s.byUser, user)
	}
}

// tell never waits. A stream that is too far behind catches up from the database.
func (s *streams) tell(c tripfsm.Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, changes := range slices.Concat(s.byUser[c.RiderID], s.byUser[c.DriverID]) {
		select {
		case changes <- &c:
		default:
		}
	}
}

func (s *streams) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.total
}
