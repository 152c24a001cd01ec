package osmfile

import (
	"fmt"

	"github.com/gathuni/gathuni/geo"
)

// Field numbers from the format's osmformat.proto.
const (
	// PrimitiveBlock
	blockStringTable = 1
	blockGroup       = 2
	blockGranularity = 17
	blockLatOffset   = 19
	blockLngOffset   = 20

	// PrimitiveGroup
	groupNode       = 1
	groupDenseNodes = 2
	groupWay        = 3

	// Node and DenseNodes
	nodeID  = 1
	nodeLat = 8
	nodeLng = 9

	// Way
	wayID        = 1
	wayTagKeys   = 2
	wayTagValues = 3
	wayNodes     = 8
	wayLats      = 9
	wayLngs      = 10
)

// maxTagBytes is OpenStreetMap's limit of 255 characters, in bytes.
const maxTagBytes = 255 * 4

// readElements visits the nodes or the ways of a PrimitiveBlock.
func (p *pbfReader) readElements(block []byte) error {
	// The groups come before the settings that they depend on, so it takes two passes.
	p.readSettings(block)
	for number, f := range p.fields(block) {
		if number != blockGroup {
			continue
		}
		if err := p.readGroup(f.bytes); err != nil {
			return err
		}
	}
	return nil
}

// readSettings reads a block's string table, and the scale of its coordinates.
func (p *pbfReader) readSettings(block []byte) {
	p.strings = p.strings[:0]
	p.granularity = 100
	p.latOffset, p.lngOffset = 0, 0
	for number, f := range p.fields(block) {
		switch number {
		case blockStringTable:
			if p.visit.way == nil {
				continue // only tags use it
			}
			for _, s := range p.fields(f.bytes) {
				p.strings = append(p.strings, string(s.bytes))
			}
		case blockGranularity:
			p.granularity = int64(f.varint)
		case blockLatOffset:
			p.latOffset = int64(f.varint)
		case blockLngOffset:
			p.lngOffset = int64(f.varint)
		}
	}
}

func (p *pbfReader) readGroup(group []byte) error {
	for number, f := range p.fields(group) {
		var err error
		switch {
		case number == groupNode && p.visit.node != nil:
			err = p.readNode(f.bytes)
		case number == groupDenseNodes && p.visit.node != nil:
			err = p.readDenseNodes(f.bytes)
		case number == groupWay && p.visit.way != nil:
			err = p.readWay(f.bytes)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *pbfReader) point(lat, lng int64) geo.Point {
	return geo.Point{
		Lat: float64(p.latOffset+p.granularity*lat) / 1e9,
		Lng: float64(p.lngOffset+p.granularity*lng) / 1e9,
	}
}

func (p *pbfReader) readNode(msg []byte) error {
	f := p.firstFields(msg)
	point := p.point(unzigzag(f[nodeLat].varint), unzigzag(f[nodeLng].varint))
	return p.visit.node(unzigzag(f[nodeID].varint), point)
}

// readDenseNodes reads three parallel lists. They are delta-coded: each number is the
// difference from the one before.
func (p *pbfReader) readDenseNodes(msg []byte) error {
	f := p.firstFields(msg)
	ids, lats, lngs := f[nodeID].bytes, f[nodeLat].bytes, f[nodeLng].bytes
	var id, lat, lng int64
	for len(ids) > 0 && p.err == nil {
		id += p.takeSigned(&ids)
		lat += p.takeSigned(&lats)
		lng += p.takeSigned(&lngs)
		if err := p.visit.node(id, p.point(lat, lng)); err != nil {
			return err
		}
	}
	return nil
}

// readWay reads a way's tags, and its delta-coded nodes and positions.
func (p *pbfReader) readWay(msg []byte) error {
	f := p.firstFields(msg)
	w := &p.way
	w.reset()
	w.id = int64(f[wayID].varint)

	keys, values := f[wayTagKeys].bytes, f[wayTagValues].bytes
	for len(keys) > 0 {
		keyIndex, valueIndex := p.takeVarint(&keys), p.takeVarint(&values)
		if max(keyIndex, valueIndex) >= uint64(len(p.strings)) {
			return fmt.Errorf("way %d has a tag outside the string table", w.id)
		}
		key, value := p.strings[keyIndex], p.strings[valueIndex]
		if max(len(key), len(value)) > maxTagBytes {
			continue // many ways can share one huge string, and each would scan it
		}
		w.tags[key] = value
	}

	var id int64
	for nodes := f[wayNodes].bytes; len(nodes) > 0; {
		id += p.takeSigned(&nodes)
		w.nodes = append(w.nodes, id)
	}

	var lat, lng int64
	lats, lngs := f[wayLats].bytes, f[wayLngs].bytes
	for len(lats) > 0 {
		lat += p.takeSigned(&lats)
		lng += p.takeSigned(&lngs)
		point := p.point(lat, lng)
		if !onEarth(point) { // how osmium writes a node that the extract lacks
			point = absent
		}
		w.points = append(w.points, point)
	}
	return p.visit.way(w)
}
