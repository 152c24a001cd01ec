package harness

import (
	"math/rand/v2"
	"slices"
)

const (
	base62Inputs = 1 << 12
	// leastOfSevenDigits is 62^6.
	leastOfSevenDigits = 56_800_235_584
)

func base62Workloads(codec Base62) []benchmark {
	sevenDigits := func(r *rand.Rand) uint64 { return leastOfSevenDigits + r.Uint64N(61*leastOfSevenDigits) }
	return slices.Concat(
		timed("work=append-7", appending(codec, sevenDigits), 1, 2),
		timed("work=append-64bit", appending(codec, (*rand.Rand).Uint64), 1),
		timed("work=decode", decoding(codec), 1),
	)
}

func appending(codec Base62, draw func(*rand.Rand) uint64) setUp {
	return func(goroutines int, _ func()) (job, error) {
		r, numbers := rand.New(rand.NewPCG(1, 62)), new([base62Inputs]uint64)
		for i := range numbers {
			numbers[i] = draw(r)
			c := base62Call{n: numbers[i]}
			if err := c.play(codec); err != nil {
				return job{}, during(err, "%v", c)
			}
		}
		buffers := make([][256]byte, goroutines) // long enough to share no cache line
		return job{step: func(g, count int) error {
			dst := buffers[g][:0]
			for i := range uint(count) {
				codec.Append(dst, numbers[i%base62Inputs])
			}
			return nil
		}}, nil
	}
}

func decoding(codec Base62) setUp {
	return func(int, func()) (job, error) {
		r, codes := rand.New(rand.NewPCG(1, 62)), new([base62Inputs]string)
		for i := range codes {
			codes[i] = plainCode(r.Uint64())
			c := base62Call{decode: true, text: codes[i]}
			if err := c.play(codec); err != nil {
				return job{}, during(err, "%v", c)
			}
		}
		return job{step: func(_, count int) error {
			for i := range uint(count) {
				if _, err := codec.Decode(codes[i%base62Inputs]); err != nil {
					return wrongf("Decode(%q) gave the error %q", codes[i%base62Inputs], err)
				}
			}
			return nil
		}}, nil
	}
}
