package harness

import (
	"math/rand/v2"
	"slices"
)

const (
	timelineLimit = 800
	timelinePage  = 20
	// aboveHistory is larger than any id that fills a timeline, and a multiple of their number.
	aboveHistory = 1 << 21
)

func timelineWorkloads(open func(limit int) Timeline) []benchmark {
	return slices.Concat(
		timed("work=add", adding(open), 1, 2),
		timed("work=page", paging(open), 1),
		memory(0, func(progress func()) ([]Timeline, int, error) {
			lists := fillTimelines(open, progress)
			return lists, len(lists) * timelineLimit, nil
		}),
	)
}

// history returns the rising ids that fill a timeline. Most overflow it, by different amounts.
func history(list int) []int64 {
	r := rand.New(rand.NewPCG(uint64(list), timelineLimit))
	ids := make([]int64, timelineLimit+r.IntN(timelineLimit/2))
	var id int64
	for i := range ids {
		id += 1 + r.Int64N(1000)
		ids[i] = id
	}
	return ids
}

// fillTimelines returns a power of two of full timelines.
func fillTimelines(open func(limit int) Timeline, progress func()) []Timeline {
	lists := make([]Timeline, size(4096, 64))
	for i := range lists {
		lists[i] = open(timelineLimit)
		for _, id := range history(i) {
			lists[i].Add(id)
		}
		progress()
	}
	return lists
}

func adding(open func(limit int) Timeline) setUp {
	return func(goroutines int, progress func()) (job, error) {
		lists := fillTimelines(open, progress)
		each := len(lists) / goroutines
		order := rand.New(rand.NewPCG(2, timelineLimit)).Perm(each)
		// Goroutine g gives id to shares[g][id%each], which is lists[g*each+order[id%each]].
		shares, next := make([][]Timeline, goroutines), make([]int64, goroutines)
		for g := range shares {
			for _, i := range order {
				shares[g] = append(shares[g], lists[g*each+i])
			}
			next[g] = aboveHistory
		}
		step := func(g, count int) error {
			share, mask, end := shares[g], int64(each-1), next[g]+int64(count)
			for id := next[g]; id < end; id++ {
				share[id&mask].Add(id)
			}
			next[g] = end
			return nil
		}
		verify := func() error {
			for g, share := range shares {
				for slot, list := range share[:8] {
					added := history(g*each + order[slot])
					for id := int64(aboveHistory + slot); id < next[g]; id += int64(each) {
						added = append(added, id)
					}
					if err := checkPage(list, added, timelineLimit, 0, timelineLimit+1); err != nil {
						return during(err, "reading all of a timeline after %d adds", len(added))
					}
				}
			}
			return nil
		}
		return job{step: step, verify: verify}, nil
	}
}

func paging(open func(limit int) Timeline) setUp {
	type read struct {
		list   Timeline
		cursor int64
	}
	return func(_ int, progress func()) (job, error) {
		lists := fillTimelines(open, progress)
		r, reads := rand.New(rand.NewPCG(3, timelineLimit)), make([]read, 0, 16*len(lists))
		for i, list := range lists {
			added := history(i)
			var cursor int64
			for range 8 {
				cursor = added[len(added)-1-r.IntN(timelineLimit-timelinePage)]
				reads = append(reads, read{list, 0}, read{list, cursor})
			}
			if err := checkPage(list, added, timelineLimit, cursor, timelinePage); err != nil {
				return job{}, during(err, "Before(nil, %d, %d) after %d adds", cursor, timelinePage, len(added))
			}
			progress()
		}
		r.Shuffle(len(reads), func(i, j int) { reads[i], reads[j] = reads[j], reads[i] })
		page, next := make([]int64, 0, timelineLimit), 0
		return job{step: func(_, count int) error {
			for i := next; i < next+count; i++ {
				read := &reads[i&(len(reads)-1)]
				read.list.Before(page, read.cursor, timelinePage)
			}
			next = (next + count) % len(reads)
			return nil
		}}, nil
	}
}
