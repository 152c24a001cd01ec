package timeline

import (
	"slices"
	"strconv"
)

// A changeLog holds the latest changes of a memory store, whose lock guards it. A cursor
// is the number of changes so far.
type changeLog struct {
	ids     []int64
	dropped int // the number of changes before ids[0]
}

func (l *changeLog) add(id int64) {
	if len(l.ids) == 2*MaxChanges {
		l.ids = slices.Delete(l.ids, 0, MaxChanges)
		l.dropped += MaxChanges
	}
	l.ids = append(l.ids, id)
}

func (l *changeLog) since(cursor string) Changes {
	total := l.dropped + len(l.ids)
	changes := Changes{Cursor: strconv.Itoa(total)}
	seen, err := strconv.Atoi(cursor)
	changes.All = err != nil || seen > total || seen < max(l.dropped, total-MaxChanges)
	if !changes.All {
		changes.IDs = slices.Clone(l.ids[seen-l.dropped:])
	}
	return changes
}
