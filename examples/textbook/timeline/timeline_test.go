package timeline

import (
	"slices"
	"testing"

	"github.com/gathuni/gathuni/bench/harness"
)

var impl = harness.ForTimeline("textbook", NewList)

func TestTimeline(t *testing.T) {
	if err := harness.Check(impl); err != nil {
		t.Fatal(err)
	}
}

func BenchmarkTimeline(b *testing.B) { harness.Bench(b, impl) }

func TestFanOut(t *testing.T) {
	feed := NewFeed(3)
	feed.Post("mina", 1) // before anyone follows her
	feed.Follow("rafi", "mina")
	feed.Follow("rafi", "tanu")
	feed.Follow("sara", "mina")
	feed.Follow("sara", "mina")
	feed.Post("mina", 2)
	feed.Post("tanu", 3)
	feed.Post("mina", 5)
	feed.Post("tanu", 4)
	for reader, want := range map[string][]int64{"rafi": {5, 4, 3}, "sara": {5, 2}, "mina": nil} {
		if got := feed.Home(reader).Before(nil, 0, 10); !slices.Equal(got, want) {
			t.Errorf("%s sees %v, want %v", reader, got, want)
		}
	}
}
