package faults_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/internal/testkit/check"
)

const (
	opLink  = "op: links made"
	opPaste = "op: pastes made"
	opClick = "op: redirects followed"
)

// A killed process loses the clicks that it has not handed to Kafka. It hands them on
// each second, and flushLag adds slack to that. After the broker has restarted, it
// may take brokerLag to be reached again.
const (
	flushLag  = 3 * time.Second
	brokerLag = 15 * time.Second
)

// links notes what the shortener's clients were told.
type links struct {
	*world
	owner user

	mu           sync.Mutex
	urls, pastes []check.Write[string, string]
	visits       map[*process]*visits
}

// visits are those made through one process. No link is visited through two, so a
// process that was never killed can be held to losing none.
type visits struct {
	urls   []check.Write[string, string]
	sent   map[string]int64
	clicks []click
}

type click struct {
	code string
	at   time.Time
}

func newLinks(w *world) *links {
	l := &links{world: w, visits: map[*process]*visits{}}
	l.owner = w.signUp(w.shortener[0], "/api/v1/users", servicetest.JSON{"email": "trisha@example.com"})
	for _, p := range w.shortener {
		l.visits[p] = &visits{sent: map[string]int64{}}
	}
	return l
}

func (l *links) actors() []actor {
	actors := []actor{l.shorten, l.shorten, l.paste}
	for _, p := range l.shortener {
		visit := func(rng *rand.Rand) { l.visit(rng, p) }
		actors = append(actors, visit, visit)
	}
	return actors
}

type made struct {
	Code string `json:"code"`
}

func (l *links) shorten(rng *rand.Rand) {
	var link made
	url, maker, visited := fmt.Sprint("https://example.com/", rng.Uint64()), pick(rng, l.shortener), pick(rng, l.shortener)
	if l.try(maker, l.owner, call{op: opLink, method: http.MethodPost, path: "/api/v1/urls", body: servicetest.JSON{"long_url": url}, into: &link}) == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	write := check.Write[string, string]{Key: link.Code, Value: url}
	l.urls, l.visits[visited].urls = append(l.urls, write), append(l.visits[visited].urls, write)
}

func (l *links) paste(rng *rand.Rand) {
	var paste made
	text := fmt.Sprint("লেখা ", rng.Uint64())
	if l.try(pick(rng, l.shortener), l.owner, call{op: opPaste, method: http.MethodPost, path: "/api/v1/pastes", body: text, into: &paste}) == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pastes = append(l.pastes, check.Write[string, string]{Key: paste.Code, Value: text})
}

// visit favours the newest link, which a lagging replica does not have.
func (l *links) visit(rng *rand.Rand, p *process) {
	v := l.visits[p]
	l.mu.Lock()
	if len(v.urls) == 0 {
		l.mu.Unlock()
		return
	}
	link := v.urls[min(rng.IntN(2*len(v.urls)), len(v.urls)-1)]
	v.sent[link.Key]++
	l.mu.Unlock()

	at := time.Now()
	if r := l.try(p, l.owner, call{op: opClick, method: http.MethodGet, path: "/" + link.Key}); r != nil {
		assert.Equal(l.t, link.Value, r.Header.Get("Location"))
		l.mu.Lock()
		defer l.mu.Unlock()
		v.clicks = append(v.clicks, click{link.Key, at})
	}
}

func (l *links) unique() error {
	var codes []string
	for _, write := range slices.Concat(l.urls, l.pastes) {
		codes = append(codes, write.Key)
	}
	return check.Unique(codes)
}

// list reads the owner's links, which come from the database and not from a cache.
func (l *links) list() (urls map[string]string, clicks map[string]int64) {
	urls, clicks = map[string]string{}, map[string]int64{}
	for cursor := ""; ; {
		page := read[struct {
			URLs []struct {
				Code   string `json:"code"`
				URL    string `json:"long_url"`
				Clicks int64  `json:"total_clicks"`
			} `json:"urls"`
			Next string `json:"next_cursor"`
		}](l.world, l.shortener[0].As(l.owner.Token), "/api/v1/urls?limit=100&cursor="+cursor)
		for _, link := range page.URLs {
			urls[link.Code], clicks[link.Code] = link.URL, link.Clicks
		}
		if cursor = page.Next; cursor == "" {
			return urls, clicks
		}
	}
}

// kept follows links with HEAD, which is not a click.
func (l *links) kept() error {
	listed, _ := l.list()
	followed, texts := map[string]string{}, map[string]string{}
	for i, link := range l.urls {
		followed[link.Key] = l.shortener[i%2].Do(l.t, http.MethodHead, "/"+link.Key, nil).Header.Get("Location")
	}
	for i, paste := range l.pastes {
		if _, ok := listed[paste.Key]; ok {
			texts[paste.Key] = string(l.shortener[i%2].Get(l.t, "/"+paste.Key+"/raw").Body)
		}
	}
	return errors.Join(check.Kept(l.urls, listed), check.Kept(l.urls, followed), check.Kept(l.pastes, texts))
}

// counted waits for the counts to stand still, as a late batch could count twice.
func (l *links) counted() (err error) {
	_, earlier := l.list()
	time.Sleep(flushLag)
	_, all := l.list()
	if !maps.Equal(earlier, all) {
		return errors.New("the counts are still changing")
	}
	for p, v := range l.visits {
		counts, acknowledged, maxLost := map[string]int64{}, map[string]int64{}, int64(0)
		var counted int64
		for _, link := range v.urls {
			counts[link.Key] = all[link.Key]
			counted += all[link.Key]
		}
		for _, c := range v.clicks {
			acknowledged[c.code]++
			if slices.ContainsFunc(p.kills, func(kill time.Time) bool { return l.unflushed(kill).holds(c.at) }) {
				maxLost++
			}
		}
		l.logf("%s: %d clicks counted of %d, and %d may be lost", p.name, counted, len(v.clicks), maxLost)
		err = errors.Join(err, check.Clicks(counts, v.sent, acknowledged, maxLost))
	}
	return err
}

// unflushed returns the time whose clicks a kill may take with it.
func (l *links) unflushed(kill time.Time) span {
	from := kill
	for _, outage := range slices.Backward(l.kafkaOutages) {
		if (span{outage.from, outage.to.Add(brokerLag)}).holds(from) {
			from = outage.from
		}
	}
	return span{from.Add(-flushLag), kill}
}
