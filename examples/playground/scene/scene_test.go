package scene

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type settings = map[string]int64

func steps(n int) []Action { return slices.Repeat([]Action{{Do: "step"}}, n) }

// play returns the frame and the view after a session.
func play[V any](t *testing.T, s Scene, set settings, actions ...Action) (frame Frame, view V) {
	t.Helper()
	frame, err := s.Play(t.Context(), Session{set, actions})
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(frame.View, &view))
	return frame, view
}

// ending returns the view at the end of the story.
func ending[V any](t *testing.T, s Scene, set settings) V {
	t.Helper()
	frame, view := play[V](t, s, set, steps(100)...)
	require.Equal(t, frame.Steps, frame.Step)
	return view
}

func TestKeysRepeatOnlyWithoutASharedCounter(t *testing.T) {
	for _, size := range []int64{4, 6, 8, 10} {
		shared := ending[keysView](t, keysScene, settings{"bundle": size})
		assert.Zero(t, shared.Repeated)
		assert.Equal(t, size+size/2-1, shared.Wasted, "the rest of a bundle, and the one drawn ahead")
		assert.Positive(t, ending[keysView](t, keysScene, settings{"bundle": size, "alone": 1}).Repeated)
	}
}

func TestOnlyTheCoverFindsEveryDriver(t *testing.T) {
	missed := func(cells, radius int64) int {
		_, v := play[geohashView](t, geohashScene, nil, Action{Do: "cells", N: cells}, Action{Do: "radius", N: radius})
		return v.Missed
	}
	assert.Positive(t, missed(oneCell, 300))
	assert.Zero(t, missed(nineCells, 900))
	assert.Positive(t, missed(nineCells, 1500))
	assert.Zero(t, missed(exactCover, 1600))
}

func TestTheMapIsTheCellOfTheEleventhSplit(t *testing.T) {
	_, four := play[quadtreeView](t, quadtreeScene, nil, steps(4)...)
	assert.Equal(t, []treeCell{{rect: rect{0, 0, MapSize, MapSize}, Count: 4}}, four.Cells)

	_, five := play[quadtreeView](t, quadtreeScene, nil, steps(5)...)
	assert.EqualValues(t, 11, five.Splits)
	assert.Len(t, five.Path, mapDepth)
	assert.ElementsMatch(t, []treeCell{
		{rect{0, 0, 500, 500}, 11, 0, false}, {rect{500, 0, 500, 500}, 11, 1, false},
		{rect{0, 500, 500, 500}, 11, 4, false}, {rect{500, 500, 500, 500}, 11, 0, false},
	}, five.Cells)
}

func TestASearchSkipsCellsAndAgreesWithAScan(t *testing.T) {
	tree, scan := ending[quadtreeView](t, quadtreeScene, nil), ending[quadtreeView](t, quadtreeScene, settings{"scan": 1})
	assert.Equal(t, scan.Cars, tree.Cars)
	assert.Positive(t, tree.Merges)
	assert.Less(t, tree.CarsRead, len(tree.Cars)/2)
	assert.Equal(t, len(scan.Cars), scan.CarsRead)
}

func TestFeedsAgreeOnceDrainedAndDifferInCost(t *testing.T) {
	v := ending[feedView](t, feedScene, settings{"fans": 2000})
	for i, want := range []struct {
		pushes int64
		lists  int
	}{{4600, 1}, {0, 8}, {600, 2}} {
		d := v.Designs[i]
		assert.Equal(t, want.pushes, d.Pushes, d.Name)
		assert.Equal(t, want.lists, d.Lists, d.Name)
		assert.False(t, slices.ContainsFunc(d.Newest, func(p postView) bool { return p.Missing }), d.Name)
	}
	assert.True(t, v.ByOffset[0].Misplaced)
	assert.Equal(t, v.First[pageSize-1].ID-1, v.ByCursor[0].ID)
}

func TestRumanaWaitsOnlyIfPostsGoInOrder(t *testing.T) {
	for inOrder, waits := range []bool{false, true} {
		_, v := play[feedView](t, feedScene, settings{"fans": 2000, "inOrder": int64(inOrder)}, steps(3)...)
		assert.Equal(t, postView{ID: 8, Author: "rumana", Missing: waits}, v.Designs[0].Newest[0])
	}
}

func TestOnlyEpochsSurviveACrashAtEveryStep(t *testing.T) {
	errorsOf := func(flush int64) (errors []int64) {
		for step := range int64(11) {
			v := ending[countersView](t, countersScene, settings{"flush": flush, "crashAfter": step + 1})
			assert.Equal(t, v.Stored, v.Reported)
			errors = append(errors, v.Stored-v.Happened)
		}
		return errors
	}
	assert.Equal(t, make([]int64, 11), errorsOf(sealMergeDrop))
	assert.Equal(t, []int64{0, 4, 0, 0, 4, 0, 0, 4, 0, 0, 0}, errorsOf(addThenClear))
	assert.Equal(t, []int64{0, -4, 0, 0, -4, 0, 0, -4, 0, 0, 0}, errorsOf(clearThenAdd))
}

func TestOnlyTheFixedWindowOvershoots(t *testing.T) {
	for count := int64(3); count <= 8; count++ {
		for per := int64(3); per <= 8; per++ {
			for _, m := range ending[limitsView](t, limitsScene, settings{"count": count, "per": per}).Meters {
				assert.Equal(t, m.Algorithm == "fixed-window", m.Overshoots, "%s at %d in %d", m.Algorithm, count, per)
			}
		}
	}
}

func TestServersThatCountAloneOvershootWithEveryAlgorithm(t *testing.T) {
	for count := int64(3); count <= 8; count++ {
		for per := int64(3); per <= 8; per++ {
			for _, m := range ending[limitsView](t, limitsScene, settings{"count": count, "per": per, "alone": 1}).Meters {
				assert.True(t, m.Overshoots, "%s at %d in %d", m.Algorithm, count, per)
			}
		}
	}
}

func TestTheRaceAndTheResend(t *testing.T) {
	for _, c := range []struct {
		set  settings
		want string
	}{
		{nil, "cancel wrote, cancel resent, accept stale, accept refused, CANCELLED"},
		{settings{"winner": 1}, "accept wrote, accept resent, cancel stale, cancel wrote, CANCELLED"},
		{settings{"unchecked": 1}, "cancel wrote, cancel refused, accept overwrote, ACCEPTED"},
		{settings{"unchecked": 1, "winner": 1}, "accept wrote, accept refused, cancel overwrote, CANCELLED"},
	} {
		v, got := ending[tripsView](t, tripsScene, c.set), ""
		for _, m := range v.Messages {
			if m.Kind != "read" && slices.Contains(racing, m.Action) {
				got += fmt.Sprintf("%v %s, ", m.Action, m.Kind)
			}
		}
		assert.Equal(t, c.want, got+v.State.String())
	}
}

func TestCodeIsTheSourceThatRan(t *testing.T) {
	shown := func(set settings) (code, running string) {
		frame, _ := play[countersView](t, countersScene, set, steps(3)...)
		require.Len(t, frame.Code, 1)
		source, err := os.ReadFile(frame.Code[0].File)
		require.NoError(t, err)
		for _, line := range frame.Code[0].Lines {
			assert.Equal(t, strings.Split(string(source), "\n")[line.Number-1], line.Text)
			code += line.Text
			if line.Number == frame.Code[0].Running {
				running = strings.TrimSpace(line.Text)
			}
		}
		return code, running
	}
	code, running := shown(nil)
	assert.NotContains(t, code, showCall)
	assert.Equal(t, "must.Do(s.views.Flush(s.ctx))", running)
	_, running = shown(settings{"flush": clearThenAdd})
	assert.Equal(t, "s.naive.subtract(shard, n)", running)
}

// texts returns a language's texts by dotted key.
func texts(t *testing.T, language string) map[string]string {
	source, err := os.ReadFile("../page/text/" + language + ".json")
	require.NoError(t, err)
	flat := map[string]string{}
	var add func(prefix string, value json.RawMessage)
	add = func(prefix string, value json.RawMessage) {
		var group map[string]json.RawMessage
		if json.Unmarshal(value, &group) != nil {
			flat[prefix[1:]] = string(value)
		}
		for key, inner := range group {
			add(prefix+"."+key, inner)
		}
	}
	add("", source)
	return flat
}

func placeholders(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`\{\d\}`).FindAllString(text, -1))))
}

func TestBengaliHasEveryText(t *testing.T) {
	english, bengali := texts(t, "en"), texts(t, "bn")
	require.ElementsMatch(t, slices.Collect(maps.Keys(english)), slices.Collect(maps.Keys(bengali)))
	for key, text := range english {
		assert.Equal(t, placeholders(text), placeholders(bengali[key]), key)
	}
}

// randomSession returns a valid session of up to 40 actions.
func randomSession(t *testing.T, s Scene, rng *rand.Rand) Session {
	session, defaults := Session{Settings: settings{}}, settings{}
	values := map[string]func() int64{}
	for _, c := range s.Controls {
		defaults[c.Name] = c.Min
		values[c.Name] = func() int64 { return c.Min + rng.Int64N((c.Max-c.Min)/c.Step+1)*c.Step }
		if !c.Live {
			session.Settings[c.Name] = values[c.Name]()
		}
	}
	handlers := s.start(&stage{ctx: t.Context(), settings: defaults}).handlers()
	names := append(slices.Sorted(maps.Keys(handlers)), "step", "step")
	for range rng.IntN(40) {
		a := Action{Do: names[rng.IntN(len(names))], X: rng.IntN(5) * MapSize / 4, Y: rng.IntN(MapSize + 1)}
		a.N = rng.Int64N(min(handlers[a.Do].maxN, 12) + 1)
		if value := values[a.Do]; value != nil {
			a.N = value()
		}
		session.Actions = append(session.Actions, a)
	}
	return session
}

// FuzzSessions checks that any valid session plays the same twice, and can be put in words.
func FuzzSessions(f *testing.F) {
	for i, s := range All {
		seeds := uint64(40)
		if s.Name == "feed" || s.Name == "geohash" { // these take longer
			seeds = 3
		}
		for seed := range seeds {
			f.Add(uint(i), seed)
		}
	}
	var english map[string]string
	f.Fuzz(func(t *testing.T, scene uint, seed uint64) {
		if english == nil {
			english = texts(t, "en")
		}
		s := All[scene%uint(len(All))]
		session := randomSession(t, s, rand.New(rand.NewPCG(seed, 0)))
		first, err := s.Play(t.Context(), session)
		require.NoError(t, err)
		second, err := s.Play(t.Context(), session)
		require.NoError(t, err)
		require.Equal(t, first, second)
		for _, line := range first.Lines {
			key := s.Name + ".say." + line.Key
			require.Contains(t, english, key)
			require.Len(t, placeholders(english[key]), len(line.Args), key)
		}
	})
}
