package harness

import (
	"strconv"
	"strings"

	"github.com/gathuni/gathuni/bench/workload"
)

const (
	counterKeys  = 5000
	counterViews = 1 << 16
)

func counting(open func() Counter) setUp {
	return func(goroutines int, progress func()) (job, error) {
		counts, keys := open(), make([]string, counterKeys)
		for i := range keys {
			keys[i] = "post:" + strconv.Itoa(i)
			counts.Add(strings.Clone(keys[i]), 1) // a request's key is never the very string that was stored
			progress()
		}
		clicks, views := must(workload.NewClicks(1, len(keys))), new([counterViews]string)
		for i := range views {
			views[i] = keys[clicks.Next()]
		}
		added := make([]int64, goroutines)
		step := func(g, count int) error {
			first := uint(added[g]) + uint(g*counterViews/goroutines)
			for i := range uint(count) {
				counts.Add(views[(first+i)%counterViews], 1)
			}
			added[g] += int64(count)
			return nil
		}
		verify := func() error {
			got, want := int64(0), int64(len(keys))
			for _, key := range keys {
				got += counts.Count(key)
			}
			for _, n := range added {
				want += n
			}
			if got != want {
				return wrongf("the counts sum to %d after %d adds of 1", got, want)
			}
			return nil
		}
		return job{step: step, verify: verify}, nil
	}
}
