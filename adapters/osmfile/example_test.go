package osmfile_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/gathuni/gathuni/adapters/osmfile"
	"github.com/gathuni/gathuni/geo"
)

func ExampleLoad() {
	// A one-way road joins two corners of a block, and a slower street goes round it.
	const cityBlock = `<osm>
		<node id="1" lat="23.790" lon="90.400"/> <node id="2" lat="23.790" lon="90.402"/>
		<node id="3" lat="23.792" lon="90.402"/> <node id="4" lat="23.792" lon="90.400"/>
		<way id="10"> <nd ref="1"/> <nd ref="2"/>
			<tag k="highway" v="primary"/> <tag k="maxspeed" v="36"/> <tag k="oneway" v="yes"/> </way>
		<way id="11"> <nd ref="2"/> <nd ref="3"/> <nd ref="4"/> <nd ref="1"/>
			<tag k="highway" v="residential"/> <tag k="maxspeed" v="18"/> </way>
	</osm>`
	dir, err := os.MkdirTemp("", "map")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "block.osm")
	if err := os.WriteFile(path, []byte(cityBlock), 0o600); err != nil {
		log.Fatal(err)
	}

	g, err := osmfile.Load(context.Background(), path)
	if err != nil {
		log.Fatal(err)
	}
	west, east := geo.Point{Lat: 23.79, Lng: 90.4}, geo.Point{Lat: 23.79, Lng: 90.402}
	for _, trip := range [][2]geo.Point{{west, east}, {east, west}} {
		r, err := g.Fastest(trip[0], trip[1])
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.0f m in %.0f s\n", r.Meters, r.Duration.Seconds())
	}
	// Output:
	// 203 m in 25 s
	// 648 m in 162 s
}
