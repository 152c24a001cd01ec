package scene

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// A stage replays one session. Each scene's model embeds it.
type stage struct {
	ctx      context.Context
	controls []Control
	settings map[string]int64
	actions  map[string]handler
	beats    []beat // what is left of the story

	frame     Frame
	recording bool // true during the session's last action

	processes []*process
	current   *process // the one that is running, if any
}

// Play replays a session, and returns the frame after its last action. A setting or an
// action that is unknown or out of range is [ErrInvalid].
func (sc Scene) Play(ctx context.Context, session Session) (Frame, error) {
	if len(session.Actions) > MaxActions {
		return Frame{}, fmt.Errorf("%w: %d actions, and the limit is %d", ErrInvalid, len(session.Actions), MaxActions)
	}
	// A replay is short and does no I/O, so no store needs to hear that the page has gone.
	s := &stage{ctx: context.WithoutCancel(ctx), controls: sc.Controls, settings: map[string]int64{}}
	defer s.stopProcesses()
	for _, c := range sc.Controls {
		s.settings[c.Name] = c.Default
	}
	for name, value := range session.Settings {
		if err := s.set(name, value, false); err != nil {
			return Frame{}, err
		}
	}

	s.recording = len(session.Actions) == 0
	model := sc.start(s)
	s.actions, s.beats = model.handlers(), model.story()
	for i, a := range session.Actions {
		s.recording = i == len(session.Actions)-1
		if err := s.take(a); err != nil {
			return Frame{}, err
		}
	}
	s.recording = false

	frame := s.frame
	frame.Settings = maps.Clone(s.settings)
	frame.ActionsLeft = MaxActions - len(session.Actions)
	view, err := json.Marshal(model.view())
	frame.View = view
	for s.step() { // the story's length depends on what happens in it
	}
	frame.Steps = s.frame.Step
	return frame, err
}

// set changes a control.
func (s *stage) set(name string, value int64, live bool) error {
	i := slices.IndexFunc(s.controls, func(c Control) bool { return c.Name == name && c.Live == live })
	if i < 0 {
		return fmt.Errorf("%w: no setting is called %.40q", ErrInvalid, name)
	}
	s.settings[name] = value
	return s.controls[i].check(value)
}

// setting returns the value of a control.
func (s *stage) setting(name string) int { return int(s.settings[name]) }

// on reports whether a switch is on.
func (s *stage) on(name string) bool { return s.settings[name] == 1 }

// take checks an action and takes it.
func (s *stage) take(a Action) error {
	h, known := s.actions[a.Do]
	_, isControl := s.settings[a.Do]
	switch {
	case a.Do == "step":
		s.step()
		return nil
	case !known:
		return fmt.Errorf("%w: no action is called %.40q", ErrInvalid, a.Do)
	case min(a.X, a.Y) < 0 || max(a.X, a.Y) > MapSize:
		return fmt.Errorf("%w: (%d, %d) is off a map of size %d", ErrInvalid, a.X, a.Y, MapSize)
	case isControl:
		if err := s.set(a.Do, a.N, true); err != nil {
			return err
		}
	case a.N < 0 || a.N > h.maxN:
		return fmt.Errorf("%w: %s has N %d, outside 0 to %d", ErrInvalid, a.Do, a.N, h.maxN)
	}
	h.do(a)
	return nil
}

// step takes the story's next action, and reports whether there was one.
func (s *stage) step() bool {
	for len(s.beats) > 0 && s.beats[0].while != nil && !s.beats[0].while() {
		s.beats = s.beats[1:]
	}
	if len(s.beats) == 0 {
		return false
	}
	b := s.beats[0]
	if b.while == nil {
		s.beats = s.beats[1:]
	}
	if _, isControl := s.settings[b.Do]; isControl {
		s.settings[b.Do] = b.N
	}
	s.frame.Step++
	s.actions[b.Do].do(b.Action)
	return true
}

// say tells the student what is happening.
func (s *stage) say(t tone, key string, args ...any) {
	if s.recording {
		s.frame.Lines = append(s.frame.Lines, Line{Key: key, Args: args, Tone: t})
	}
}
