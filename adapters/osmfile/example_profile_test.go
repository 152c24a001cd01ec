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

func ExampleLoadWith() {
	// A road for buses and taxis joins two corners of a block, and a street goes round it.
	const cityBlock = `<osm>
		<node id="1" lat="23.790" lon="90.400"/> <node id="2" lat="23.790" lon="90.402"/>
		<node id="3" lat="23.792" lon="90.402"/> <node id="4" lat="23.792" lon="90.400"/>
		<way id="10"> <nd ref="1"/> <nd ref="2"/>
			<tag k="highway" v="primary"/> <tag k="motor_vehicle" v="no"/> <tag k="psv" v="yes"/> </way>
		<way id="11"> <nd ref="2"/> <nd ref="3"/> <nd ref="4"/> <nd ref="1"/>
			<tag k="highway" v="residential"/> </way>
	</osm>`
	dir, err := os.MkdirTemp("", "map")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	ctx, path := context.Background(), filepath.Join(dir, "block.osm")
	if err := os.WriteFile(path, []byte(cityBlock), 0o600); err != nil {
		log.Fatal(err)
	}

	taxi := osmfile.Car()
	taxi.Modes = append([]string{"taxi", "psv"}, taxi.Modes...)
	graph, err := osmfile.LoadWith(ctx, path, &osmfile.Options{Profile: taxi})
	if err != nil {
		log.Fatal(err)
	}
	r, err := graph.Fastest(geo.Point{Lat: 23.79, Lng: 90.4}, geo.Point{Lat: 23.79, Lng: 90.402})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f m\n", r.Meters)
	// Output: 203 m
}
