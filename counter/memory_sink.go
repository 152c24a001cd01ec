package counter

import (
	"cmp"
	"context"
	"sync"
)

// MemorySink is a [Sink] that forgets everything when the process ends.
type MemorySink struct {
	mu     sync.RWMutex
	totals map[string]int64
	latest map[string]Tally // by source
}

// NewMemorySink returns an empty sink.
func NewMemorySink() *MemorySink {
	return &MemorySink{totals: map[string]int64{}, latest: map[string]Tally{}}
}

// Merge implements [Sink].
func (s *MemorySink) Merge(ctx context.Context, t Tally) error {
	if err := cmp.Or(t.Validate(), ctx.Err()); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	latest, known := s.latest[t.Epoch.Source]
	if t.Epoch.Seq < latest.Epoch.Seq {
		return nil
	}
	if !known || t.Epoch.Seq > latest.Epoch.Seq {
		latest = Tally{Epoch: t.Epoch, Counts: make(map[string]int64, len(t.Counts))}
	}
	for _, key := range t.keys() {
		s.totals[key] = saturatingAdd(s.totals[key], t.gain(key, latest))
		latest.raise(key, t.Counts[key], t.Subtracted[key])
	}
	s.latest[t.Epoch.Source] = latest
	return nil
}

// Read implements [Sink].
func (s *MemorySink) Read(ctx context.Context, keys, sources []string) (totals []int64, latest []Tally, err error) {
	if err := cmp.Or(ValidateKeys(keys...), ctx.Err()); err != nil {
		return nil, nil, err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	totals = make([]int64, len(keys))
	for i, key := range keys {
		totals[i] = s.totals[key]
	}
	for _, source := range sources {
		if t, ok := s.latest[source]; ok {
			latest = append(latest, t.pick(keys))
		}
	}
	return totals, latest, nil
}
