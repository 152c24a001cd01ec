package scene

import (
	"context"
	"runtime"
	"slices"

	"github.com/gathuni/gathuni/base62"
	"github.com/gathuni/gathuni/examples/internal/must"
	"github.com/gathuni/gathuni/kgs"
)

// firstCounted is the number of the first counted code, "1000000".
const firstCounted = 62 * 62 * 62 * 62 * 62 * 62

var keysScene = Scene{
	Name: "keys",
	Controls: []Control{
		live(Control{Name: "number", Kind: "number", Max: 62*firstCounted - 1, Step: 1, Default: 1_000_000}),
		slider("bundle", 4, 10, 2, 6),
		wrongWay("alone"),
	},
	start: startKeys,
}

var serverNames = [2]string{"A", "B"}

type keys struct {
	*stage
	store       kgs.RangeStore
	servers     [2]*kgs.Generator
	permutation *kgs.Permutation

	code      string
	divisions []division
	bundles   []bundle
	issued    []issuedKey
	repeats   int
	wasted    int64
}

// A division gives one character of a code.
type division struct {
	Number, Quotient, Remainder uint64
	Digit                       string
}

// A bundle is a range of the counter that a server drew.
type bundle struct {
	Server      int
	First       uint64
	Size, Spent int
	Lost        bool
}

type issuedKey struct {
	Serial, Server    int
	Number            uint64
	Counted, Permuted string
	Repeat            bool
}

func startKeys(st *stage) model {
	const secret = "a public secret." // so that every replay gives the same codes
	s := &keys{stage: st, store: kgs.NewMemoryRangeStore(), permutation: must.Get(kgs.NewPermutation([]byte(secret), kgs.DefaultWidth))}
	s.onNumber(Action{N: s.settings["number"]})
	for server := range s.servers {
		s.boot(server)
	}
	return s
}

// encode writes n in base 62. Each remainder is a
// character, from the right: 0-9, then a-z, then A-Z.
func (s *keys) encode(n uint64) (code string, work []division) {
	s.show()
	code = base62.Encode(n)
	for range code {
		digit := base62.Encode(n % 62)
		work = append(work, division{n, n / 62, n % 62, digit})
		n /= 62
	}
	return code, work
}

// boot starts a server, which holds no keys yet.
func (s *keys) boot(server int) {
	s.show()
	counter := s.store // one counter for all servers
	if s.on("alone") {
		counter = kgs.NewMemoryRangeStore()
	}
	ranges := must.Get(kgs.NewRanges(counter, nil,
		&kgs.RangesOptions{Sequential: true}))
	s.servers[server] = must.Get(kgs.New(s.watch(server, ranges),
		&kgs.Options{BundleSize: s.setting("bundle")}))
}

// next takes a key from the server's memory. Next goes to
// the counter only for a whole bundle, and does that early,
// when half of the last one is spent.
func (s *keys) next(server int) (key issuedKey) {
	s.show()
	key.Counted = must.Get(s.servers[server].Next(s.ctx))

	// By default kgs encrypts the number. No two numbers
	// give one code, and no code gives away the next.
	key.Number = numberOf(key.Counted)
	key.Permuted = must.Get(s.permutation.Code(key.Number))
	return key
}

// numberOf returns the counter's value behind a counted code.
func numberOf(code string) uint64 { return must.Get(base62.Decode(code)) - firstCounted }

func (s *keys) story() []beat {
	story := []beat{once("issue", 0), once("issue", 1)}
	for range s.setting("bundle") / 2 {
		story = append(story, once("issue", 0))
	}
	return append(story, once("issue", 1), once("crash", 0), once("issue", 0), once("issue", 1))
}

func (s *keys) handlers() map[string]handler {
	return map[string]handler{"number": {do: s.onNumber}, "issue": {1, s.onIssue}, "crash": {1, s.onCrash}}
}

func (s *keys) onNumber(a Action) {
	s.code, s.divisions = s.encode(uint64(a.N))
	s.say(plain, "encoded", a.N, s.code)
}

func (s *keys) onIssue(a Action) {
	server, drawn := int(a.N), len(s.bundles)
	key := s.next(server)
	s.awaitBundle(s.servers[server])
	key.Serial, key.Server = len(s.issued), server
	key.Repeat = slices.ContainsFunc(s.issued, func(k issuedKey) bool { return k.Counted == key.Counted })
	s.issued = append(s.issued, key)
	from := slices.IndexFunc(s.bundles, func(b bundle) bool { return b.Server == server && !b.Lost && b.Spent < b.Size })
	s.bundles[from].Spent++

	name, newest := serverNames[server], s.bundles[len(s.bundles)-1]
	switch {
	case len(s.bundles) == drawn:
		s.say(plain, "fromMemory", name, key.Counted)
	case from == drawn:
		s.say(plain, "drew", name, newest.First, newest.First+uint64(newest.Size)-1, key.Counted)
	default:
		s.say(plain, "drewAhead", name, key.Counted)
	}
	if key.Repeat {
		s.repeats++
		s.say(bad, "repeat", key.Counted)
	}
}

// awaitBundle waits for a bundle that is being fetched ahead, which a replay must not race.
func (s *keys) awaitBundle(server *kgs.Generator) {
	for stats := server.Stats(); stats.Ready < s.settings["bundle"]/2 && stats.Failures == 0; stats = server.Stats() {
		runtime.Gosched()
	}
}

func (s *keys) onCrash(a Action) {
	server := int(a.N)
	lost := s.servers[server].Stats().Ready
	s.wasted += lost
	for i, b := range s.bundles {
		s.bundles[i].Lost = b.Lost || b.Server == server
	}
	s.boot(server)
	if s.on("alone") {
		s.say(bad, "forgot", serverNames[server])
	} else {
		s.say(plain, "crashed", serverNames[server], lost)
	}
}

// watch notes each bundle that a server draws.
func (s *keys) watch(server int, source kgs.Source) kgs.Source {
	return watchedSource{source, func(codes []string) {
		s.bundles = append(s.bundles, bundle{Server: server, First: numberOf(codes[0]), Size: len(codes)})
	}}
}

type watchedSource struct {
	kgs.Source
	drew func(codes []string)
}

func (w watchedSource) Bundle(ctx context.Context, n int) ([]string, error) {
	codes := must.Get(w.Source.Bundle(ctx, n))
	w.drew(codes)
	return codes, nil
}

type keysView struct {
	Code                    string
	Divisions               []division
	Bundles                 []bundle
	Keys                    []issuedKey
	Issued, Drawn, Repeated int
	Wasted                  int64
}

func (s *keys) view() any {
	return keysView{
		Code: s.code, Divisions: s.divisions, Bundles: last(s.bundles, 6), Keys: last(s.issued, 6),
		Issued: len(s.issued), Drawn: len(s.bundles), Repeated: s.repeats, Wasted: s.wasted,
	}
}
