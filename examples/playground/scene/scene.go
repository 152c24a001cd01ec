// Package scene has the playground's scenes. Each one calls the real packages, and
// describes what happened for the page to draw.
//
// Nothing is kept between calls. The page holds a [Session], which is its settings and all
// that the student has done, and [Scene.Play] replays that on new stores. So tabs cannot
// disturb one another, a step back is a shorter session, and a changed setting shows the
// same clicks under another design.
//
// stage.go replays a session, source.go finds the lines that ran, and process.go pauses a
// call in the middle. maps.go lays places on a map. The other files are named for their scenes.
package scene

import (
	"encoding/json"
	"errors"
	"fmt"
)

const (
	// MaxActions limits a session.
	MaxActions = 500
	// MapSize is the width and height of a map, in the units of an [Action].
	MapSize = 1000
)

// ErrInvalid reports a session that the scene cannot play.
var ErrInvalid = errors.New("invalid session")

// All lists the scenes in the order of the page.
var All = []Scene{keysScene, geohashScene, quadtreeScene, feedScene, countersScene, limitsScene, tripsScene}

// A Scene is one idea to play with.
type Scene struct {
	Name     string
	Controls []Control

	start func(*stage) model
}

// A model is a scene being played.
type model interface {
	// story returns what the Step button does, in order.
	story() []beat
	// handlers returns what a student can do, by the name in Action.Do.
	handlers() map[string]handler
	// view returns what the page draws.
	view() any
}

// A beat is an action of a story. With a while, it repeats for as long as that is true.
type beat struct {
	Action
	while func() bool
}

// once returns the beat that takes an action one time.
func once(do string, n int64) beat { return beat{Action: Action{Do: do, N: n}} }

// onMap returns the beat that takes an action at a place.
func onMap(do string, n int64, x, y int) beat { return beat{Action: Action{do, n, x, y}} }

// A handler takes the actions of one name, whose N is from 0 to maxN.
type handler struct {
	maxN int64
	do   func(Action)
}

// A Control is a whole number that the student sets.
type Control struct {
	Name string
	// Kind is "slider", "number", "choice", or "switch", which turns on a wrong design.
	Kind                    string
	Min, Max, Step, Default int64
	// Live controls change by an action of their name, from then on. The others are
	// settings, which hold from the start.
	Live bool
}

func slider(name string, least, most, step, initial int64) Control {
	return Control{Name: name, Kind: "slider", Min: least, Max: most, Step: step, Default: initial}
}

func choice(name string, options int64) Control {
	return Control{Name: name, Kind: "choice", Max: options - 1, Step: 1}
}

func wrongWay(name string) Control { return Control{Name: name, Kind: "switch", Max: 1, Step: 1} }

func live(c Control) Control {
	c.Live = true
	return c
}

func (c Control) check(value int64) error {
	if value < c.Min || value > c.Max || (value-c.Min)%c.Step != 0 {
		return fmt.Errorf("%w: %s is %d, and must be from %d to %d in steps of %d", ErrInvalid, c.Name, value, c.Min, c.Max, c.Step)
	}
	return nil
}

// A Session is all that a student has done in a scene.
type Session struct {
	// Settings has the controls that are not at their defaults.
	Settings map[string]int64
	Actions  []Action
}

// An Action is one click or drag. "step" takes the next action of the scene's story.
type Action struct {
	Do string
	N  int64
	// X and Y are a place on a map, from 0 to MapSize, counted from the north-west.
	X, Y int
}

// A Frame is a scene after a session.
type Frame struct {
	Settings map[string]int64
	// Step is how many steps of the story were taken, and Steps how many it has.
	Step, Steps int
	// ActionsLeft is how many more actions the session has room for.
	ActionsLeft int
	// Lines and Code are what the last action said and ran.
	Lines []Line
	Code  []Excerpt
	// Lasting reports that the last action did more than move something, so that the
	// next move of a drag must follow it and not replace it.
	Lasting bool
	View    json.RawMessage
}

// A Line is a sentence for the page to say in the student's language.
type Line struct {
	// Key names it in the page's text, where {0}, {1} and so on stand for Args.
	Key string
	// Args holds numbers, strings to show as code, and words.
	Args []any
	Tone tone
}

// A word is an argument that the page translates, such as a name.
type word struct{ Word string }

type tone string

const (
	plain tone = ""
	good  tone = "good"
	bad   tone = "bad"
)

// last returns the last n items of a list, or all if it has fewer.
func last[T any](list []T, n int) []T { return list[max(len(list)-n, 0):] }
