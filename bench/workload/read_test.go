package workload_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/gathuni/gathuni/bench/workload"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/testkit/publicdata"
)

func gzipped(t *testing.T, s string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := io.WriteString(w, s)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return b.String()
}

// savedAs returns one text as different programs save it.
func savedAs(t *testing.T, s string) map[string]string {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
	require.NoError(t, err)
	return map[string]string{
		"clean":        s,
		"CRLF":         strings.ReplaceAll(s, "\n", "\r\n"),
		"CR":           strings.ReplaceAll(s, "\n", "\r"),
		"BOM":          "\ufeff" + s,
		"UTF-16":       utf16,
		"blank rows":   "\n" + strings.ReplaceAll(s, "\n", "\n \n,,\n"),
		"comment":      "# exported today\n" + s,
		"no last line": strings.TrimSuffix(s, "\n"),
		"gzip":         gzipped(t, "\ufeff"+s),
	}
}

func TestReadURLs(t *testing.T) {
	texts := savedAs(t, "https://example.com/a,b\n  HTTP://example.org/বই#x \n")
	texts["header"] = "URL\nhttps://example.com/a,b\nHTTP://example.org/বই#x\n"
	texts["title"] = "Links to shorten, March\n\nhttps://example.com/a,b\nHTTP://example.org/বই#x\n"
	texts["title like a header"] = "My links\nhttps://example.com/a,b\nHTTP://example.org/বই#x\n"
	texts["title and header"] = "Links\nurl\nhttps://example.com/a,b\nHTTP://example.org/বই#x\n"
	texts["quotes"] = "\"url\"\n\"https://example.com/a,b\"\n\"HTTP://example.org/বই#x\"\n"
	texts["CSV"] = "Report,,\nid,Long URL,clicks\n1,\"https://example.com/a,b\",5\n#2,HTTP://example.org/বই#x,6\n"
	texts["tabs"] = "url\ttitle\nhttps://example.com/a,b\tA page\nHTTP://example.org/বই#x\t\n"
	for name, text := range texts {
		urls, err := workload.ReadURLs(t.Context(), strings.NewReader(text))
		assert.NoError(t, err, name)
		assert.Equal(t, []string{"https://example.com/a,b", "HTTP://example.org/বই#x"}, urls, name)
	}
}

func TestReadFollows(t *testing.T) {
	texts := savedAs(t, "70 0\n0 9\n9 9\n70 0\n")
	texts["CSV"] = "Source,Target,Weight\n\"70\",\"0\",1\n0,9,1\n9,9,1\n70,0,1\n"
	texts["swapped"] = "Followee ID;Follower ID\n0;70\n9;0\n9;9\n0;70\n"
	texts["row ids"] = "id,follower_id,followee_id\n1,70,0\n2,0,9\n3,9,9\n4,70,0\n"
	texts["a user's followers"] = "user_id,follower_id\n0,70\n9,0\n9,9\n0,70\n"
	texts["whom a user follows"] = "created_at,following_id,user_id\n2024-03-07 10:00,0,70\n,9,0\n,9,9\n,0,70\n"
	texts["numbered"] = "node_1,node_2\n70,0\n0,9\n9,9\n70,0\n"
	texts["header in a comment"] = "# Nodes: 3\n# ToNodeId\tFromNodeId\n0\t70\n9\t0\n9\t9\n0\t70\n"
	texts["a comment that is no header"] = "# links to and from users\n70 0\n0 9\n9 9\n70 0\n"
	texts["weights"] = "% asym\n70 0 1\n0  9 1\n#1 2 1\n9 9 1\n70 0 1\n"
	texts["title"] = "Who follows whom\n70 0\n0 9\n9 9\n70 0\n"
	texts["title and header"] = "2024 follows\nfrom|to\n70|0\n0|9\nfrom|to\n9|9\n70|0\n"
	texts["spreadsheet"] = "sep=;\nFollows;\n70.0;0\n0;9\n9;9\n70;0\n"
	want := workload.Graph{Users: 3, Follows: []workload.Follow{{1, 2}, {2, 3}}, Skipped: 2}
	for name, text := range texts {
		g, err := workload.ReadFollows(t.Context(), strings.NewReader(text))
		assert.NoError(t, err, name)
		assert.Equal(t, want, g, name)
	}
}

func TestReadPings(t *testing.T) {
	texts := savedAs(t, "vehicle_id,timestamp,latitude,longitude\nA7,2015-03-07T10:03:34-06:00,30.25,-97.5\n")
	texts["semicolons"] = "sep=;\nBus report\nLAT;Lon;Time;Vehicle ID\n30,25;-97,5;2015-03-07 16:03:34;A7\n"
	texts["tabs"] = "id\tlat\tlng\tts\nA7\t30.25\t-97.5\t1425744214\n"
	texts["quotes"] = "note, id, lat, lng, ts\n\"a, b\", \"A7\", 30.25, -97.5, 1425744214000,\n"
	texts["line break in a note"] = "note,id,lat,lng,ts\n\"a\nb\nc\",A7,30.25,-97.5,1425744214\n"
	want := []workload.Ping{{"A7", geo.Point{Lat: 30.25, Lng: -97.5}, time.Unix(1425744214, 0).UTC()}}
	for name, text := range texts {
		pings, err := workload.ReadPings(t.Context(), strings.NewReader(text))
		require.NoError(t, err, name)
		assert.Equal(t, want, pings, name)
	}
}

func TestAnIDMayStartWithANumberSign(t *testing.T) {
	pings, err := workload.ReadPings(t.Context(), strings.NewReader("id,lat,lng,ts\n#12,1,2,3\n# a, b, c, d\n#note\n13,1,2,3\n"))
	require.NoError(t, err)
	require.Len(t, pings, 2)
	assert.Equal(t, "#12", pings[0].ID)
}

type reader func(context.Context, io.Reader) error

func errorOf[T any](read func(context.Context, io.Reader) (T, error)) reader {
	return func(ctx context.Context, r io.Reader) error {
		_, err := read(ctx, r)
		return err
	}
}

var urls, follows, pings = errorOf(workload.ReadURLs), errorOf(workload.ReadFollows), errorOf(workload.ReadPings)

func TestBadInputNamesItsCause(t *testing.T) {
	const header = "id,lat,lng,ts\n"
	for _, c := range []struct {
		read       reader
		text, want string
	}{
		{urls, "", "no URLs"},
		{urls, "https://a.example\n\nexample.com\n", `line 3: "example.com"`},
		{urls, "https://a.example/\xff\n", "line 1: not UTF-8"},
		{urls, "https://" + strings.Repeat("a", 2*workload.MaxLineBytes), "line 1 is over"},
		{follows, "from to\n", "no follows"},
		{follows, "1 2\n3\n", `line 2: "3" has 1 of the 2 columns`},
		{follows, "1 x\n", `line 1: followee "x" is not a user number`},
		{follows, "alice 1\n2 3\n", `line 1: "alice 1" is neither a row nor a known header`},
		{follows, "\"1,200\",3\n", `line 1: follower "1,200" is not a user number; write it in digits only`},
		{follows, "1,2\n1,200,3\n", `line 2: "1,200,3" has 3 columns`},
		{follows, "1 200\t3\n", `follower "1 200"`},
		{follows, "1.2E+17,3\n", `follower "1.2E+17"`},
		{follows, "1,70,0\n", `line 1: "1,70,0" has 3 columns and no header; add`},
		{follows, "id,follower_id\n1,2\n", "line 1: the header \"id,follower_id\" has no column for followee"},
		{follows, "user_id,friend_id\n1,2\n", "name the columns follower and followee"},
		{follows, "idol,fan,note\n1,2,\n", "name the columns follower and followee"},
		{follows, "1,2\n#REF!,3\n", `line 2: follower "#REF!"`},
		{follows, "fan,idol\n1,2\n", "name the columns follower and followee"},
		{follows, "follower,source,target\n1,2,3\n", `both "follower" and "source"`},
		{urls, "example.com\nhttps://a.example\n", `line 1: "example.com"`},
		{urls, "https://a.example/x,12\nhttps://a.example/y,7\n", `line 1: "https://a.example/x,12" may be a URL and a second column`},
		{urls, "url\nhttps://a.example/x;12\n", "line 2"},
		{urls, "https://a.example/\nhttps://a.example,12\n", "line 2"},
		{urls, "https://a.example/x\tHome\n", "second column"},
		{urls, "https://a.example/x Home\n", "second column"},
		{urls, "1,https://a.example/x\n", "line 1"},
		{urls, "url,clicks\nhttps://a.example/a,b,12\n", "line 2"},
		{pings, header + "1,2,3,45358.419\n", `line 2: time "45358.419" looks like a spreadsheet's date`},
		{pings, header + "1,2,3,20240307\n", "without its dashes"},
		{pings, header + "1,2,3,202403071003\n", "without its dashes"},
		{pings, header + "1,2,3,1.42574E+09\n", `time "1.42574E+09"`},
		{pings, "", "no pings"},
		{pings, strings.Repeat("1,2,3,4\n", 50), "no header"},
		{pings, "Title\nid,lat,lng\n1,2,3\n", "no column for timestamp"},
		{pings, "id,lat,lat,lng,ts\n", `both "lat" and "lat"`},
		{pings, header, "no pings"},
		{pings, header + "\"1,2,3,4\n1,2,3,5\n", "quote is never closed"},
		{pings, header + "1,91,0,5\n", "line 2"},
		{pings, header + "1,NaN,0,5\n", "line 2"},
		{pings, header + "1,north,0,5\n", `latitude "north"`},
		{pings, header + ",1,0,5\n", "id is empty"},
		{pings, header + "1,30,25,97,5,5\n", "has 6 columns"},
		{pings, header + "1,2,3,01/02/2024 10:00\n", `time "01/02/2024 10:00"`},
	} {
		err := c.read(t.Context(), strings.NewReader(c.text))
		assert.ErrorIs(t, err, workload.ErrInvalid, c.want)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestCutGzipIsAnError(t *testing.T) {
	whole := gzipped(t, strings.Repeat("12 34\n", 1000))
	assert.ErrorIs(t, follows(t.Context(), strings.NewReader(whole[:len(whole)-12])), io.ErrUnexpectedEOF)
}

func TestPublicData(t *testing.T) {
	u, err := workload.ReadURLs(t.Context(), publicdata.Open(t, "urls/free-programming-books-urls.txt.gz"))
	require.NoError(t, err)
	assert.Len(t, u, 10_675)

	g, err := workload.ReadFollows(t.Context(), publicdata.Open(t, "graph/soc-Slashdot0902.txt.gz"))
	require.NoError(t, err)
	assert.Equal(t, []int{82_168, 948_464 - 78_303, 78_303}, []int{g.Users, len(g.Follows), g.Skipped})

	p, err := workload.ReadPings(t.Context(), publicdata.Open(t, "points/austin-bus-gps-2015-03-07.csv.gz"))
	require.NoError(t, err)
	assert.Len(t, p, 44_564)
}

func FuzzReaders(f *testing.F) {
	f.Add("id,lat,lng,ts\n\"a\",1,2,3\n")
	f.Add("followee follower\r1 2\r")
	f.Add("\f")
	f.Add("\xff\xfeh\x00")
	f.Fuzz(func(t *testing.T, text string) {
		for _, read := range []reader{urls, follows} {
			if err := read(t.Context(), strings.NewReader(text)); err != nil {
				assert.ErrorContains(t, err, "workload: ")
			}
		}
		read, _ := workload.ReadPings(t.Context(), strings.NewReader(text))
		for _, p := range read {
			assert.NoError(t, p.Point.Validate())
		}
	})
}
