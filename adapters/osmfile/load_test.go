package osmfile_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/gathuni/gathuni/adapters/osmfile"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
)

// block is what testdata/block.* hold.
var block = []route.Way{
	{Nodes: []int64{1, 2}, Points: []geo.Point{{Lat: 23.79, Lng: 90.4}, {Lat: 23.79, Lng: 90.402}}, Forward: 8, Class: "primary", Name: "বনানী Road"},
	{
		Nodes:   []int64{2, 3, 4, 1},
		Points:  []geo.Point{{Lat: 23.79, Lng: 90.402}, {Lat: 23.792, Lng: 90.402}, {Lat: 23.792, Lng: 90.4}, {Lat: 23.79, Lng: 90.4}},
		Forward: 4, Backward: 4, Class: "residential",
	},
}

// read loads content from a file whose name says nothing of its format.
func read(t *testing.T, content string) ([]route.Way, error) {
	t.Helper()
	return readFor(t, nil, content)
}

func readFor(t *testing.T, profile *osmfile.Profile, content string) ([]route.Way, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "map")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return osmfile.Ways(t.Context(), path, &osmfile.Options{Profile: profile})
}

func sample(t *testing.T, name string) string {
	t.Helper()
	b, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(b)
}

func gzipped(t *testing.T, s string) string {
	t.Helper()
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, err := z.Write([]byte(s))
	require.NoError(t, err)
	require.NoError(t, z.Close())
	return b.String()
}

func TestEveryFormGivesTheSameRoads(t *testing.T) {
	xml, json := sample(t, "block.osm"), sample(t, "block.json")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(xml)
	require.NoError(t, err)
	nodes := xml[strings.Index(xml, "<node"):strings.Index(xml, "<way")]
	ways := xml[strings.Index(xml, "<way"):strings.Index(xml, "</osm>")]
	for name, content := range map[string]string{
		"XML": xml, "JSON": json, "gzip XML": gzipped(t, xml), "gzip JSON": gzipped(t, json),
		"bzip2": sample(t, "block.osm.bz2"), "byte order mark": "\ufeff" + json, "UTF-16": utf16,
		"ways first":    "<osm>" + ways + nodes + "</osm>",
		"printed twice": "<osm>" + ways + nodes + ways + nodes + "</osm>",
		"deleted in an editor": "<osm>" + nodes + ways +
			`<way id="-5" action="delete"><nd ref="1"/><nd ref="3"/><tag k="highway" v="primary"/></way></osm>`,
		"PBF": blockPBF(),
	} {
		got, err := read(t, content)
		require.NoError(t, err, name)
		assert.Equal(t, block, got, name)
	}
}

func TestAnAbsentNodeCutsItsWay(t *testing.T) {
	for _, content := range []string{
		`<osm><node id="1" lat="0" lon="1"/><node id="2" lat="0" lon="2"/><node id="4" lat="0" lon="4"/><node id="5" lat="0" lon="5"/>
		<way id="9"><nd ref="1"/><nd ref="2"/><nd ref="3"/><nd ref="4"/><nd ref="5"/><tag k="highway" v="road"/></way></osm>`,
		`<osm><way id="9"><nd ref="1" lat="0" lon="1"/><nd ref="2" lat="0" lon="2"/><nd ref="3"/>
		<nd ref="4" lat="0" lon="4"/><nd ref="5" lat="0" lon="5"/><tag k="highway" v="road"/></way></osm>`,
		`{"elements":[{"type":"way","id":9,"nodes":[1,2,3,4,5],"tags":{"highway":"road"},
		"geometry":[{"lat":0,"lon":1},{"lat":0,"lon":2},null,{"lat":0,"lon":4},{"lat":0,"lon":5}]}]}`,
	} {
		ways, err := read(t, content)
		require.NoError(t, err)
		require.Len(t, ways, 2)
		assert.Equal(t, []int64{1, 2}, ways[0].Nodes)
		assert.Equal(t, []int64{4, 5}, ways[1].Nodes)
		assert.Equal(t, []geo.Point{{Lng: 4}, {Lng: 5}}, ways[1].Points)
	}
}

func TestWaysWithoutNodeIDsJoinByPosition(t *testing.T) {
	ways, err := read(t, `{"elements":[
		{"type":"way","id":1,"tags":{"highway":"road"},"geometry":[{"lat":0,"lon":1},{"lat":0,"lon":2}]},
		{"type":"way","id":2,"tags":{"highway":"road"},"geometry":[{"lat":0,"lon":2},{"lat":1,"lon":0}]}]}`)
	require.NoError(t, err)
	assert.Equal(t, ways[0].Nodes[1], ways[1].Nodes[0])
	assert.NotEqual(t, ways[0].Nodes[0], ways[1].Nodes[1])
}

func TestACutOffCarParkIsNotTheNearestRoad(t *testing.T) {
	ways, err := read(t, strings.Replace(sample(t, "block.osm"), "</osm>", `<way id="12">
		<nd ref="8" lat="23.790225" lon="90.4009"/><nd ref="9" lat="23.790225" lon="90.4011"/><tag k="highway" v="service"/></way></osm>`, 1))
	require.NoError(t, err)
	g, err := route.New(t.Context(), ways, nil)
	require.NoError(t, err)
	r, err := g.Fastest(geo.Point{Lat: 23.79018, Lng: 90.401}, geo.Point{Lat: 23.792, Lng: 90.402})
	require.NoError(t, err)
	assert.InDelta(t, 20, r.From.Meters, 0.5)
}

func TestBadFilesNameTheCause(t *testing.T) {
	xml, json := sample(t, "block.osm"), sample(t, "block.json")
	const timeout = "runtime error: Query timed out"
	badSum := []byte(gzipped(t, json))
	badSum[len(badSum)-6]++
	for _, c := range [][2]string{
		{"", "empty"},
		{" \r\n", "empty"},
		{"PK\x03\x04", "not OpenStreetMap"},
		{"<html><body>busy</body></html>", "<html>"},
		{`{"type":"FeatureCollection","features":[]}`, "GeoJSON"},
		{`{"elements":7}`, "not a list"},
		{xml[:len(xml)/2], "ends early"},
		{json[:len(json)/2], "ends early"},
		{strings.Replace(json, `"node"`, `"Node"`, 1), `element 3: its type is "Node"`},
		{json + json, "more data"},
		{string(badSum), "checksum"},
		{strings.Replace(xml, "</osm>", "<remark>"+timeout+"</remark></osm>", 1), timeout},
		{strings.Replace(json, "\n  ]", `],"remark":"`+timeout+`"`, 1), timeout},
		{strings.Replace(xml, "23.792", "23,792", 1), `line 5: <node> has lat="23,792"`},
		{strings.Replace(xml, "23.792", "NaN", 1), "node 3"},
		{strings.Replace(json, "23.792", "123", 1), "node 3"},
		{"<osm>" + strings.Repeat("<a>", 100), "nest"},
		{`{"note":"` + strings.Repeat("a", 2*osmfile.MaxElementBytes), "an element is over"},
	} {
		_, err := read(t, c[0])
		require.ErrorIs(t, err, osmfile.ErrInvalid, c[1])
		assert.ErrorContains(t, err, c[1])
	}
	_, err := osmfile.Load(t.Context(), "testdata")
	require.ErrorIs(t, err, osmfile.ErrInvalid)
	_, err = osmfile.Load(t.Context(), "testdata/absent")
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestNoTruncatedFileLoads(t *testing.T) {
	for _, whole := range []string{sample(t, "block.osm"), sample(t, "block.json"), gzipped(t, sample(t, "block.json")), sample(t, "block.osm.bz2"), blockPBF()} {
		for n := len(strings.TrimSpace(whole)) - 1; n > 0; n -= 7 {
			_, err := read(t, whole[:n])
			require.Error(t, err, "%q", whole[:n])
		}
	}
}

func TestRoadlessFiles(t *testing.T) {
	for content, cause := range map[string]string{
		"<osm/>":          "highway tag",
		`{"elements":[]}`: "highway tag",
		`{"elements":[{"type":"way","id":1,"nodes":[1,2],"tags":{"highway":"primary"}}]}`: "out geom",
	} {
		_, err := read(t, content)
		require.ErrorIs(t, err, osmfile.ErrNoRoads)
		assert.ErrorContains(t, err, cause)
	}
}

func TestProgressAndCancellation(t *testing.T) {
	finished := map[string]bool{}
	_, err := osmfile.LoadWith(t.Context(), "testdata/block.osm", &osmfile.Options{Progress: func(stage string, done, total int) {
		finished[stage] = done == total
	}})
	require.NoError(t, err)
	assert.True(t, finished["reading roads"] && finished["reading nodes"])
	assert.Greater(t, len(finished), 2, "the graph's stages follow")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = osmfile.Ways(ctx, "testdata/block.osm", &osmfile.Options{Progress: func(string, int, int) { cancel() }})
	require.ErrorIs(t, err, context.Canceled)
	assert.NotErrorIs(t, err, osmfile.ErrInvalid)
}
