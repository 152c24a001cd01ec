package timeline

// These move part of a List's ring by one slot. A loop over single ids would do the
// same, but copy moves a whole run at once, and a run ends only where the ring wraps.
//
// For example, the ring [40 _ 10 20 30] has its head at slot 2. To make room for 25,
// shiftUp moves 40 to slot 1, and then 30 from the last slot to slot 0.

// shiftUp moves the ids of ranks from up to but not including to, towards the newest.
func (l *List) shiftUp(from, to int) {
	for from < to {
		target := l.slot(to) // of the newest id that has yet to move
		if target == 0 {
			l.ring[0] = l.ring[len(l.ring)-1]
			to--
			continue
		}
		run := min(to-from, target)
		copy(l.ring[target-run+1:], l.ring[target-run:target])
		to -= run
	}
}

// shiftDown moves the ids of ranks from up to but not including to, towards the oldest.
func (l *List) shiftDown(from, to int) {
	for from < to {
		source := l.slot(from) // of the oldest id that has yet to move
		if source == 0 {
			l.ring[len(l.ring)-1] = l.ring[0]
			from++
			continue
		}
		run := min(to-from, len(l.ring)-source)
		copy(l.ring[source-1:], l.ring[source:source+run])
		from += run
	}
}
