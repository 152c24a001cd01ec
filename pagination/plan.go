package pagination

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A plan lists the index ranges that are left to read for one page. The pager sends
// an empty plan along in the Seek. An Order that is given the seek fills it in, and
// writes the clause for its first range. Any other Fetch leaves it empty.
type plan[K any] struct {
	mu       sync.Mutex // a Fetch may query several shards at once
	order    *Order[K]
	backward bool
	from     start
	ranges   []indexRange
	// consulted is whether an Order has seen the plan during this call of the Fetch.
	consulted bool
	// firstKey is the first call's copy of the key. Here it costs no allocation of its own.
	firstKey K
}

// currentRange returns the range that o should select. There is none if the seek did
// not come from a pager, or if the Fetch has moved it since the plan was made.
func (p *plan[K]) currentRange(o *Order[K], backward bool, from start) (indexRange, bool) {
	if p == nil {
		return indexRange{}, false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.consulted = true
	if p.order == nil {
		p.order = o
		p.backward = backward
		p.from = from
		p.ranges = from.ranges()
	} else if len(p.ranges) == 0 || !p.from.same(from) {
		return indexRange{}, false
	}
	return p.ranges[0], true
}

func (s start) same(other start) bool {
	sameTerm := func(a, b term) bool {
		return a.desc == b.desc && a.nullable == b.nullable && a.nullsLast == b.nullsLast && identical(a.value, b.value)
	}
	return s.dialect == other.dialect && s.hasKey == other.hasKey && s.inclusive == other.inclusive &&
		slices.EqualFunc(s.terms, other.terms, sameTerm)
}

// read returns the rows that s asks for. It calls fetch once for each index range,
// until it has enough.
func (p *Pager[T, K]) read(ctx context.Context, s Seek[K], fetch Fetch[T, K]) ([]T, error) {
	plan := &plan[K]{}
	var rows []T
	for call := 0; ; call++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		step := s
		step.plan = plan
		step.Limit = s.Limit - len(rows)
		// Each call gets a copy of the key, which it may change.
		if s.Key != nil && call == 0 {
			plan.firstKey = *s.Key
			step.Key = &plan.firstKey
		} else if s.Key != nil {
			step.Key = new(*s.Key)
		}
		batch, err := fetch(ctx, step)
		if err != nil {
			return nil, err
		}
		batch = batch[:min(len(batch), step.Limit)]

		next, err := plan.advance(len(batch), step.Limit, func(i int) K { return p.key(batch[i]) })
		switch {
		case err != nil:
			return nil, err
		case next == startAgain:
			return fetch(ctx, s)
		case next == discardAndGoOn:
			continue
		case rows == nil:
			rows = batch
		default:
			rows = append(rows, batch...)
		}
		if next == keepAndStop || len(rows) == s.Limit {
			return rows, nil
		}
	}
}

// A nextStep says what the pager does with a batch of rows.
type nextStep uint8

const (
	keepAndStop nextStep = iota
	keepAndGoOn
	// discardAndGoOn follows a lookahead, whose rows are not in the list's order.
	discardAndGoOn
	// startAgain reads the page with one clause. The batch had a row outside its range,
	// so the Fetch has another source of rows, such as a Slice, that knows no ranges.
	startAgain
)

// advance moves past the current range, for which the Fetch returned n rows of the limit.
func (p *plan[K]) advance(n, limit int, keyOf func(row int) K) (nextStep, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.order == nil {
		return keepAndStop, nil
	}
	if !p.consulted {
		return 0, fmt.Errorf("%w: fetch must call Order.SQL each time, and may cache rows only by the clause", ErrInvalid)
	}
	p.consulted = false
	current := p.ranges[0]
	p.ranges = p.ranges[1:]
	lookahead := current.needsLookahead(p.from.dialect)

	var ahead []any
	for i := range n {
		// Rows are sorted, so those between the first and the last are in the range if these are.
		if !lookahead && i != 0 && i != n-1 {
			continue
		}
		row, err := p.order.terms(new(keyOf(i)), p.backward)
		if err != nil {
			return 0, err
		}
		if !current.holds(row) {
			return startAgain, nil
		}
		if lookahead {
			ahead = append(ahead, row[current.equal].value)
		}
	}
	switch {
	case lookahead:
		p.ranges = append(current.splitAhead(p.from.dialect, ahead, limit), p.ranges...)
		return discardAndGoOn, nil
	case len(p.ranges) > 0:
		return keepAndGoOn, nil
	default:
		return keepAndStop, nil
	}
}

// holds reports whether a row that sorts after the seek's key is in r.
func (r indexRange) holds(row []term) bool {
	for i := range r.equal {
		if !alike(row[i].value, r.terms[i].value) {
			return false
		}
	}
	if (r.values != "" || r.compared > 0) && row[r.equal].value == nil {
		return false
	}
	if r.values == blobs || r.values == belowBlobs {
		_, isBlob := driverValue(row[r.equal].value).([]byte)
		if isBlob != (r.values == blobs) {
			return false
		}
	}
	if r.before != nil {
		return slices.ContainsFunc(r.seen, func(value any) bool { return identical(value, row[r.equal].value) })
	}
	// A row that ties with the key in every compared column belongs to an earlier range.
	for i := r.equal; i < r.equal+r.compared; i++ {
		if !identical(row[i].value, r.terms[i].value) {
			return true
		}
	}
	return r.compared == 0 || r.inclusive
}

// identical reports whether two arguments reach the database as the same value.
func identical(a, b any) bool {
	a, b = driverValue(a), driverValue(b)
	switch a := a.(type) {
	case time.Time:
		b, ok := b.(time.Time)
		return ok && a.Equal(b)
	case float64:
		b, ok := b.(float64)
		return ok && cmp.Compare(a, b) == 0 // NaN equals itself, as in Postgres
	default:
		return reflect.DeepEqual(a, b)
	}
}

// alike reports whether a database might call two arguments equal. It may ignore the
// case of text, and the decimals 1.5 and 1.50 reach it as different text.
func alike(a, b any) bool {
	textA, isTextA := driverValue(a).(string)
	textB, isTextB := driverValue(b).(string)
	if !isTextA || !isTextB {
		return identical(a, b)
	}
	if strings.EqualFold(textA, textB) {
		return true
	}
	numberA, errA := strconv.ParseFloat(textA, 64)
	numberB, errB := strconv.ParseFloat(textB, 64)
	return errA == nil && errB == nil && numberA == numberB
}

// driverValue returns v as database/sql would send it, or as it is if only the driver knows how.
func driverValue(v any) any {
	converted, err := driver.DefaultParameterConverter.ConvertValue(v)
	if err != nil {
		return v
	}
	return converted
}
