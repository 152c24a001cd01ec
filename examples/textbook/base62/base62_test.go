package base62

import (
	"testing"

	"github.com/gathuni/gathuni/bench/harness"
)

type codec struct{}

func (codec) Append(dst []byte, n uint64) []byte { return Append(dst, n) }
func (codec) Decode(code string) (uint64, error) { return Decode(code) }

var impl = harness.ForBase62("textbook", codec{}, nil)

func TestBase62(t *testing.T) {
	if err := harness.Check(impl); err != nil {
		t.Fatal(err)
	}
}

func BenchmarkBase62(b *testing.B) { harness.Bench(b, impl) }
