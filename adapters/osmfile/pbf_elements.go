package osmfile

import (
	"errors"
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
	groupRelation   = 4

	// Node, Way and Relation
	tagKeys   = 2
	tagValues = 3

	// Node and DenseNodes
	nodeID    = 1
	nodeLat   = 8
	nodeLng   = 9
	denseTags = 10

	// Way
	wayID    = 1
	wayNodes = 8
	wayLats  = 9
	wayLngs  = 10

	// Relation
	relationID  = 1
	memberRoles = 8
	memberIDs   = 9
	memberKinds = 10
)

// maxTagBytes is OpenStreetMap's limit of 255 characters, in bytes.
const maxTagBytes = 255 * 4

var errStringIndex = errors.New("a tag or a role is outside the string table")

// readElements visits the elements of a PrimitiveBlock.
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
		case number == groupRelation && p.visit.relation != nil:
			err = p.readRelation(f.bytes)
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
	if err := p.readTags(p.tags, f[tagKeys].bytes, f[tagValues].bytes); err != nil {
		return err
	}
	return p.visit.node(unzigzag(f[nodeID].varint), point, p.tags)
}

// readTags replaces t with the tags in two parallel lists of indexes into the string table.
func (p *pbfReader) readTags(t tags, keys, values []byte) error {
	clear(t)
	for len(keys) > 0 {
		if err := p.addTag(t, p.takeVarint(&keys), p.takeVarint(&values)); err != nil {
			return err
		}
	}
	return nil
}

func (p *pbfReader) addTag(t tags, keyIndex, valueIndex uint64) error {
	if max(keyIndex, valueIndex) >= uint64(len(p.strings)) {
		return errStringIndex
	}
	key, value := p.strings[keyIndex], p.strings[valueIndex]
	if max(len(key), len(value)) <= maxTagBytes { // many elements can share one huge string, and each would scan it
		t[key] = value
	}
	return nil
}

// readDenseNodes reads three parallel lists. They are delta-coded: each number is the
// difference from the one before. A fourth list, if any node has tags, holds each node's
// keys and values in turn, and then a zero.
func (p *pbfReader) readDenseNodes(msg []byte) error {
	f := p.firstFields(msg)
	ids, lats, lngs := f[nodeID].bytes, f[nodeLat].bytes, f[nodeLng].bytes
	keysAndValues := f[denseTags].bytes
	var id, lat, lng int64
	for len(ids) > 0 && p.err == nil {
		id += p.takeSigned(&ids)
		lat += p.takeSigned(&lats)
		lng += p.takeSigned(&lngs)
		clear(p.tags)
		for len(keysAndValues) > 0 {
			key := p.takeVarint(&keysAndValues)
			if key == 0 {
				break
			}
			if err := p.addTag(p.tags, key, p.takeVarint(&keysAndValues)); err != nil {
				return err
			}
		}
		if err := p.visit.node(id, p.point(lat, lng), p.tags); err != nil {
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

	if err := p.readTags(w.tags, f[tagKeys].bytes, f[tagValues].bytes); err != nil {
		return fmt.Errorf("way %d: %w", w.id, err)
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

// readRelation reads a relation's tags, and the three parallel lists of its members.
func (p *pbfReader) readRelation(msg []byte) error {
	f := p.firstFields(msg)
	r := rawRelation{id: int64(f[relationID].varint), tags: p.tags}
	if err := p.readTags(r.tags, f[tagKeys].bytes, f[tagValues].bytes); err != nil {
		return fmt.Errorf("relation %d: %w", r.id, err)
	}
	kindNames := [...]string{"node", "way", "relation"}
	roles, ids, kinds := f[memberRoles].bytes, f[memberIDs].bytes, f[memberKinds].bytes
	var id int64
	for len(ids) > 0 && len(r.members) <= maxMembers { // any longer relation is of no use here
		id += p.takeSigned(&ids)
		role, kind := p.takeVarint(&roles), p.takeVarint(&kinds)
		if role >= uint64(len(p.strings)) {
			return fmt.Errorf("relation %d: %w", r.id, errStringIndex)
		}
		if kind >= uint64(len(kindNames)) {
			return fmt.Errorf("relation %d has a member of the unknown type %d", r.id, kind)
		}
		r.members = append(r.members, member{kind: kindNames[kind], id: id, role: p.strings[role]})
	}
	return p.visit.relation(&r)
}
