package rank

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"
)

// ErrInvalid reports a bad setting or argument.
var ErrInvalid = errors.New("rank: invalid argument")

// Bounds on settings and requests. The first four make every scroll fit a cursor.
const (
	// MaxWindow limits Options.Window.
	MaxWindow = 200
	// MaxSuggested is how many candidates Options.Sources may offer together.
	// Each source has an equal share.
	MaxSuggested = 100
	// MaxSources limits Options.Sources.
	MaxSources = 7
	// MaxSlots limits Options.Slots.
	MaxSlots = 16
	// MaxLimit limits a page's size.
	MaxLimit = 1000
	// MaxCalls limits the unfinished calls to one source. Past it, scrolls do
	// without that source, so one that hangs cannot use up memory.
	MaxCalls = 4096
)

// Options configures a [Ranker]. Zero fields mean the defaults.
type Options struct {
	// Sources offer candidates beside the timeline's when a scroll starts.
	// Changing their names or order ends the scrolls in progress.
	Sources []Source
	// Sponsored offers sponsored posts, best first. Nil shows none.
	Sponsored Finder
	// Slots holds the positions of sponsored posts in a scroll, ascending and
	// counted from 1. Default 4, 12 and 20.
	Slots []int
	// Scorer scores each candidate. Default: the Score of [DefaultWeights].
	Scorer Scorer
	// Window is how many of the timeline's posts are ranked together. Default
	// [MaxWindow].
	Window int
	// Timeout is how long a page waits for Sources and Sponsored. Default 250 ms.
	Timeout time.Duration
	// OldSecrets open cursors but make none, to rotate the secret.
	OldSecrets [][]byte
	// Logger is told of failing sources. Nil logs nothing.
	Logger *slog.Logger
}

// resolve checks o and returns a copy with the defaults filled in.
func (o Options) resolve() (Options, error) {
	o.Window = cmp.Or(o.Window, MaxWindow)
	o.Timeout = cmp.Or(o.Timeout, 250*time.Millisecond)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.Slots = slices.Clone(o.Slots)
	if len(o.Slots) == 0 {
		o.Slots = []int{4, 12, 20}
	}
	if o.Scorer == nil {
		o.Scorer = DefaultWeights().Score
	}
	switch {
	case o.Window < 0 || o.Window > MaxWindow:
		return o, fmt.Errorf("%w: Window is %d, not 1 to %d", ErrInvalid, o.Window, MaxWindow)
	case o.Timeout < 0:
		return o, fmt.Errorf("%w: Timeout is %v", ErrInvalid, o.Timeout)
	case len(o.Sources) > MaxSources:
		return o, fmt.Errorf("%w: %d sources, and the limit is %d", ErrInvalid, len(o.Sources), MaxSources)
	case len(o.Slots) > MaxSlots:
		return o, fmt.Errorf("%w: %d slots, and the limit is %d", ErrInvalid, len(o.Slots), MaxSlots)
	}
	last := 0
	for _, slot := range o.Slots {
		if slot <= last {
			return o, fmt.Errorf("%w: Slots %v must be positive and ascending", ErrInvalid, o.Slots)
		}
		last = slot
	}
	taken := map[string]bool{"": true, FromTimeline: true, FromSponsored: true}
	for _, s := range o.Sources {
		if taken[s.Name] || s.Find == nil {
			return o, fmt.Errorf("%w: source %q needs a name of its own and a Find", ErrInvalid, s.Name)
		}
		taken[s.Name] = true
	}
	return o, nil
}
