package main

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/gathuni/gathuni/base62"
	"github.com/gathuni/gathuni/bench/workload"
	"github.com/gathuni/gathuni/kgs"
)

// checkURLs shortens each URL by a permuted counter and by its hash. Every code
// must lead back to its URL, and the nth permuted code back to n.
func checkURLs(ctx context.Context, out printer, r io.Reader) (mismatches int, err error) {
	urls, err := workload.ReadURLs(ctx, r)
	if err != nil {
		return 0, err
	}
	out.title("URLs")
	out.line("read %d URLs", len(urls))

	secret := newSecret()
	ranges, err := kgs.NewRanges(kgs.NewMemoryRangeStore(), secret, nil)
	if err != nil {
		return 0, err
	}
	generator, err := kgs.New(ranges, nil)
	if err != nil {
		return 0, err
	}
	hasher, err := kgs.NewHasher(nil)
	if err != nil {
		return 0, err
	}
	permutation, err := kgs.NewPermutation(secret, kgs.DefaultWidth)
	if err != nil {
		return 0, err
	}

	table := links{}
	permuted, hashed := make([]string, len(urls)), make([]string, len(urls))
	start := time.Now()
	for i, url := range urls {
		if permuted[i], err = generator.Insert(ctx, table.inserter(url)); err != nil {
			return 0, err
		}
	}
	out.rate("shortened by permuted key", len(urls), time.Since(start))
	start = time.Now()
	for i, url := range urls {
		if hashed[i], err = hasher.Insert(ctx, url, table.inserter(url)); err != nil {
			return 0, err
		}
	}
	out.rate("shortened by hash and salt", len(urls), time.Since(start))

	for i, url := range urls {
		n, errNumber := permutation.Number(permuted[i])
		value, errDecode := base62.Decode(hashed[i])
		leadBack := table[permuted[i]] == url && table[hashed[i]] == url
		numbered := errNumber == nil && n == uint64(i)
		decoded := errDecode == nil && value == slowDecode(hashed[i])
		if !leadBack || !numbered || !decoded {
			mismatches++
		}
	}
	out.line("checked %d codes", len(table))
	return mismatches, nil
}

// slowDecode is base 62 as it is done on paper.
func slowDecode(code string) (n uint64) {
	for _, digit := range code {
		n = n*62 + uint64(strings.IndexRune(base62.Alphabet, digit))
	}
	return n
}
