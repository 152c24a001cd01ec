package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/bench/workload"
	"github.com/gathuni/gathuni/examples/internal/lesson"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/testkit/publicdata"
)

func tour(t *testing.T, args ...string) string {
	var out strings.Builder
	require.NoError(t, run(t.Context(), args, &out))
	return out.String()
}

func file(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "input")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestLessons(t *testing.T) {
	out := tour(t)
	for _, want := range []string{
		"1,000,000 is 4c92", "56,801,470,151 is 1005ban", "starts 2LrsIyw", "server A [1000000 1000001 1000002]", "10 allowed",
		"Rumana posts to 300 followers: 300 pushes", "Taosif posts to 20,000 followers: 0 pushes", "102  pulled  Taosif",
		"by offset  [6 5 4]", "by cursor  [4 3 2]", "10,000 views and 5,000 likes",
		"Trisha is in wh0r35", "Jamal is in wh0r37, 296.9 m", "845.1 m", "Banani: a leaf", "1,000 trips ended CANCELLED",
	} {
		assert.Contains(t, out, want)
	}
}

func TestOneLesson(t *testing.T) {
	out := tour(t, "shortener")
	assert.Contains(t, out, "4c92")
	assert.NotContains(t, out, "A social feed")
}

func TestSmallFiles(t *testing.T) {
	out := tour(t,
		"-urls", file(t, "https://example.org/\nhttps://example.org/\n"),
		"-follows", file(t, "1 2\n2 3\n"),
		"-pings", file(t, "id,lat,lng,ts\na,1,2,20\na,1,3,10\nb,90,180,10\nb,0,0,9000000000\n"))
	for _, want := range []string{"read 2 URLs", "read 3 users", "read 4 pings of 2", "refused 1 late or repeated pings, and 1 from"} {
		assert.Contains(t, out, want)
	}
	assert.Equal(t, 3, strings.Count(out, "mismatches: 0"))
}

func TestPublicData(t *testing.T) {
	out := tour(t,
		"-urls", publicdata.Path(t, "urls/free-programming-books-urls.txt.gz"),
		"-follows", publicdata.Path(t, "graph/soc-Slashdot0902.txt.gz"),
		"-pings", publicdata.Path(t, "points/austin-bus-gps-2015-03-07.csv.gz"))
	for _, want := range []string{"read 10,675 URLs", "read 82,168 users", "read 44,564 pings of 158"} {
		assert.Contains(t, out, want)
	}
	assert.Equal(t, 3, strings.Count(out, "mismatches: 0"))
}

func TestScanNoticesAWrongAnswer(t *testing.T) {
	twin := scan{"Jamal": {Point: lesson.Jamal}, "Rafiq": {Point: lesson.Rafiq}}
	hit := func(id string, p geo.Point) []geo.Hit[string] {
		return []geo.Hit[string]{{ID: id, Point: p, Meters: geo.Distance(lesson.Trisha, p)}}
	}
	assert.True(t, twin.agrees(hit("Jamal", lesson.Jamal), lesson.Trisha, 1))
	assert.False(t, twin.agrees(hit("Rafiq", lesson.Rafiq), lesson.Trisha, 1))
	assert.False(t, twin.agrees(hit("Rafiq", lesson.Jamal), lesson.Trisha, 1))
	assert.False(t, twin.agrees(hit("Jamal", lesson.Jamal), lesson.Trisha, 2))
}

func TestBadArguments(t *testing.T) {
	var out strings.Builder
	assert.ErrorIs(t, run(t.Context(), []string{"-urls", filepath.Join(t.TempDir(), "absent")}, &out), os.ErrNotExist)
	assert.ErrorIs(t, run(t.Context(), []string{"-pings", file(t, "a,b\n")}, &out), workload.ErrInvalid)
	assert.ErrorContains(t, run(t.Context(), []string{"urls.txt"}, &out), "a file follows -urls")
	assert.ErrorContains(t, run(t.Context(), []string{"feed", "rides"}, &out), "name one lesson")
}
