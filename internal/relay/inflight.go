package relay

import (
	"maps"
	"slices"
	"sync"
)

// What one worker may hold in memory.
const (
	maxReadRows = 500
	maxKeys     = 10_000
	maxBytes    = 32 << 20
)

// A keyRows is the rows of one key from one read, oldest first.
type keyRows struct {
	key  string
	rows []Row
	// failed means that only the row that failed is left, without its data. The rest
	// stay in the outbox, so a failing key takes little memory however long its backlog.
	failed bool
}

// inFlight tracks the rows that a worker has read and not yet acknowledged.
//
// A key is busy from its read until its rows are acknowledged, and reads leave out
// the busy keys. That keeps a key in order, and lets other keys pass one that fails.
type inFlight struct {
	mu       sync.Mutex
	busy     map[string]struct{}
	failing  int // how many of the busy keys
	bytes    int
	sent     []Row    // not yet acknowledged
	finished []string // keys that are busy only until the sent rows are acknowledged
}

// add makes the rows' keys busy, and groups the rows by key, oldest key first.
func (f *inFlight) add(rows []Row) []*keyRows {
	f.mu.Lock()
	defer f.mu.Unlock()
	var keys []*keyRows
	byKey := map[string]*keyRows{}
	for _, row := range rows {
		k := byKey[row.Key]
		if k == nil {
			k = &keyRows{key: row.Key}
			byKey[row.Key] = k
			keys = append(keys, k)
			f.busy[row.Key] = struct{}{}
		}
		k.rows = append(k.rows, row)
		f.bytes += len(row.Data)
	}
	return keys
}

// markSent records that a key's first n rows have been sent.
func (f *inFlight) markSent(k *keyRows, n int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dropData(k.rows[:n])
	f.sent = append(f.sent, k.rows[:n]...)
	k.rows = k.rows[n:]
	if len(k.rows) == 0 {
		f.finished = append(f.finished, k.key)
		if k.failed {
			f.failing--
		}
	}
}

// markFailed records a key's first failure.
func (f *inFlight) markFailed(k *keyRows) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dropData(k.rows)
	k.rows = []Row{k.rows[0]}
	k.failed = true
	f.failing++
}

func (f *inFlight) dropData(rows []Row) {
	for i := range rows {
		f.bytes -= len(rows[i].Data)
		rows[i].Data = nil
	}
}

// acknowledge passes the sent rows to ack. If that succeeds it forgets them, and
// frees the keys that had finished. Only one goroutine may call it.
func (f *inFlight) acknowledge(ack func([]Row) error) error {
	f.mu.Lock()
	sent, finished := f.sent, f.finished
	f.mu.Unlock()
	if len(sent) == 0 {
		return nil
	}
	if err := ack(sent); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sent = f.sent[len(sent):]
	f.finished = f.finished[len(finished):]
	for _, key := range finished {
		delete(f.busy, key)
	}
	return nil
}

// room returns how many more rows to read. It keeps about one read ahead of the handlers.
func (f *inFlight) room() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.bytes >= maxBytes || len(f.busy)-f.failing > maxReadRows {
		return 0
	}
	return min(maxReadRows, maxKeys-len(f.busy))
}

func (f *inFlight) busyKeys() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Collect(maps.Keys(f.busy))
}

func (f *inFlight) empty() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.busy) == 0
}
