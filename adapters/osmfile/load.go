package osmfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/gathuni/gathuni/geo/route"
)

const (
	// MaxRoadPoints is the most points that a file's roads may have in all.
	MaxRoadPoints = 50_000_000
	// MaxElementBytes bounds one PBF block, or one XML or JSON element, after
	// decompression. It is the PBF format's own limit.
	MaxElementBytes = 32 << 20
)

var (
	// ErrInvalid reports a file that is damaged, incomplete, too large or not
	// OpenStreetMap data.
	ErrInvalid = errors.New("osmfile: invalid map file")
	// ErrNoRoads reports a valid file that holds no road for the vehicle.
	ErrNoRoads = errors.New("osmfile: no roads for the vehicle")
)

// Options adjusts loading. Nil and zero fields mean the defaults.
type Options struct {
	// Profile is the vehicle whose roads are read. The default is [Car].
	Profile *Profile
	// SnapMeters is passed to [route.Options].
	SnapMeters float64
	// Progress, if set, is called on the loading goroutine. The stages "reading
	// roads" and "reading nodes" count KiB of the file and report each percent;
	// the stages of [route.New] follow.
	Progress func(stage string, done, total int)
}

// Load reads the file at path and builds its road graph for a car.
func Load(ctx context.Context, path string) (*route.Graph, error) {
	return LoadWith(ctx, path, nil)
}

// LoadWith is [Load] with options.
func LoadWith(ctx context.Context, path string, opts *Options) (*route.Graph, error) {
	if opts == nil {
		opts = &Options{}
	}
	ways, err := Ways(ctx, path, opts)
	if err != nil {
		return nil, err
	}
	g, err := route.New(ctx, ways, &route.Options{SnapMeters: opts.SnapMeters, Progress: opts.Progress})
	if err != nil {
		return nil, fmt.Errorf("osmfile: %s: %w", path, err)
	}
	return g, nil
}

// Ways returns the file's roads in file order, with their rules, for callers who want to
// filter them or change their speeds before [route.New]. A way's Class is its
// highway tag, "ferry" or "shuttle_train". A bad profile is [route.ErrInvalid].
func Ways(ctx context.Context, path string, opts *Options) ([]route.Way, error) {
	opts = cmp.Or(opts, &Options{})
	profile := cmp.Or(opts.Profile, Car())
	if err := profile.validate(); err != nil {
		return nil, err
	}
	// Look before opening: opening a named pipe would block.
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("osmfile: %w", err)
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%w: %s is not a regular file", ErrInvalid, path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("osmfile: %w", err)
	}
	defer f.Close()

	src := source{file: f, size: info.Size(), progress: opts.Progress}
	ways, err := readRoads(ctx, src, profile, MaxRoadPoints)
	switch {
	case errors.Is(err, ErrInvalid), errors.Is(err, ErrNoRoads):
		return nil, fmt.Errorf("%w (in %s)", err, path)
	case err != nil:
		return nil, fmt.Errorf("osmfile: %s: %w", path, err)
	}
	return ways, nil
}
