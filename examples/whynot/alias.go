package main

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/gathuni/gathuni/examples/internal/must"
	"github.com/gathuni/gathuni/kgs"
)

const alias = "hack26"

var urls = []string{"https://example.org/hackathon", "https://example.org/hacksaws"}

// checkThenInsert asks whether the alias is free, and then writes it. Each step
// is safe alone, but another request fits between them.
func checkThenInsert(_ context.Context, say say) {
	var links sync.Map
	var owners atomic.Int64
	var checked, requests sync.WaitGroup
	checked.Add(len(urls))
	for _, url := range urls {
		requests.Go(func() {
			_, taken := links.Load(alias)
			checked.Done()
			checked.Wait() // the unlucky moment: both have checked, neither has written
			if !taken {
				links.Store(alias, url)
				owners.Add(1)
			}
		})
	}
	requests.Wait()
	sayOwners(say, owners.Load(), &links)
}

// insertOnce lets the write be the check, as a unique index does. That is the
// contract of a [kgs.InsertFunc], and with it the loser can be given a generated
// code that overwrites nobody's alias.
func insertOnce(ctx context.Context, say say) {
	codes := must.Get(kgs.NewHasher(nil))
	var links sync.Map
	var owners atomic.Int64
	var requests sync.WaitGroup
	for _, url := range urls {
		insert := func(_ context.Context, code string) error {
			if _, taken := links.LoadOrStore(code, url); taken {
				return kgs.ErrTaken
			}
			return nil
		}
		requests.Go(func() {
			if errors.Is(insert(ctx, alias), kgs.ErrTaken) {
				must.Get(codes.Insert(ctx, url, insert))
				return
			}
			owners.Add(1)
		})
	}
	requests.Wait()
	sayOwners(say, owners.Load(), &links)
}

func sayOwners(say say, owners int64, links *sync.Map) {
	kept := 0
	for range links.Range {
		kept++
	}
	say("%d of %d people are told that %s is theirs; links kept: %d", owners, len(urls), alias, kept)
}
