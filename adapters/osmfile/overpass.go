package osmfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/gathuni/gathuni/geo"
)

type jsonPoint struct{ Lat, Lon *float64 }

func (p jsonPoint) point() geo.Point {
	if p.Lat == nil || p.Lon == nil {
		return absent
	}
	return geo.Point{Lat: *p.Lat, Lng: *p.Lon}
}

type jsonElement struct {
	jsonPoint
	Type     string
	ID       int64
	Nodes    []int64
	Geometry []jsonPoint // from "out geom"; null outside its bounding box
	Tags     tags
	Version  json.Number
	Members  []struct {
		Type, Role string
		Ref        int64
	}
}

// readJSON streams an Overpass answer, one element at a time.
func readJSON(r *elementReader, v visitor) error {
	d := json.NewDecoder(r)
	if _, err := d.Token(); err != nil { // the opening brace
		return err
	}
	sawElements := false
	for d.More() {
		key, err := d.Token()
		if err != nil {
			return err
		}
		switch key {
		case "elements":
			sawElements = true
			err = readJSONElements(d, r, v)
		case "remark":
			var remark string
			err = d.Decode(&remark)
			if err == nil {
				err = checkRemark(remark)
			}
		case "features":
			err = errors.New("this is GeoJSON; export the raw OpenStreetMap data instead")
		default:
			err = d.Decode(new(json.RawMessage))
		}
		if err != nil {
			return err
		}
	}
	if _, err := d.Token(); err != nil { // the closing brace
		return err
	}
	if !sawElements {
		return errors.New(`the JSON has no "elements" list, as an Overpass answer does`)
	}
	// Reading to the end also makes a decompressor verify its checksum.
	_, err := d.Token()
	switch {
	case err == nil:
		return errors.New("more data follows the JSON object")
	case !errors.Is(err, io.EOF):
		return err
	}
	return nil
}

func readJSONElements(d *json.Decoder, r *elementReader, v visitor) error {
	open, err := d.Token()
	if err != nil {
		return err
	}
	if open != json.Delim('[') {
		return errors.New(`"elements" is not a list`)
	}
	var versions versionCheck
	for n := 1; d.More(); n++ {
		r.nextElement()
		var e jsonElement
		err := d.Decode(&e)
		if err == nil && e.Version != "" {
			err = versions.next(e.Type, strconv.FormatInt(e.ID, 10), e.Version.String())
		}
		if err == nil {
			err = e.visit(v)
		}
		if err != nil {
			return fmt.Errorf("element %d: %w", n, err)
		}
	}
	_, err = d.Token() // the closing bracket
	return err
}

func (e *jsonElement) visit(v visitor) error {
	switch {
	case e.Type != "node" && e.Lat != nil, e.Type != "way" && len(e.Nodes) > 0:
		// Queries may invent types of their own, but those hold neither field.
		return fmt.Errorf(`its type is %.40q, but only a "node" has lat and only a "way" has nodes`, e.Type)
	case e.Type == "node" && v.node != nil:
		if (e.Lat == nil) != (e.Lon == nil) {
			return fmt.Errorf("node %d has only one of lat and lon", e.ID)
		}
		return v.node(e.ID, e.point(), e.Tags)
	case e.Type == "way" && v.way != nil:
		w := rawWay{id: e.ID, nodes: e.Nodes, tags: e.Tags}
		for _, p := range e.Geometry {
			w.points = append(w.points, p.point())
		}
		return v.way(&w)
	case e.Type == "relation" && v.relation != nil:
		r := rawRelation{id: e.ID, tags: e.Tags}
		for _, m := range e.Members {
			r.members = append(r.members, member{kind: m.Type, id: m.Ref, role: m.Role})
		}
		return v.relation(&r)
	}
	return nil
}

// checkRemark refuses an answer that Overpass abandoned. After a timeout it
// still sends a well-formed document, with part of the data and a remark.
func checkRemark(remark string) error {
	if strings.Contains(remark, "error") {
		return fmt.Errorf("the Overpass query failed, so the data is incomplete: %.200q", strings.TrimSpace(remark))
	}
	return nil
}
