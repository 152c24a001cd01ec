package osmfile

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/gathuni/gathuni/geo"
)

// maxDepth is far more nesting than OpenStreetMap XML has.
const maxDepth = 32

// xmlReader follows the tokens of an <osm> document.
type xmlReader struct {
	visit    visitor
	depth    int
	sawRoot  bool
	inside   string // the open child of <osm>, or "" if it is being skipped
	versions versionCheck

	// Of the open child. The way's id and tags serve a node or a relation too.
	way     rawWay
	point   geo.Point
	members []member
}

// readXML streams an OpenStreetMap XML document. If the file had a byte-order mark, r
// gives UTF-8 whatever the document declares.
func readXML(r *elementReader, hadBOM bool, v visitor) error {
	d := xml.NewDecoder(r)
	d.CharsetReader = func(label string, text io.Reader) (io.Reader, error) {
		// A declaration of UTF-16 that could be read at all is no longer in UTF-16.
		if hadBOM || strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return text, nil
		}
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, errors.New("the encoding is unknown; save the file as UTF-8")
		}
		return encoding.NewDecoder().Reader(text), nil
	}
	x := xmlReader{visit: v, way: rawWay{tags: tags{}}}
	for {
		token, err := d.Token()
		var syntax *xml.SyntaxError
		switch {
		case errors.Is(err, io.EOF) && x.sawRoot:
			return nil
		case errors.As(err, &syntax) && strings.HasPrefix(syntax.Msg, "unexpected EOF"):
			return io.ErrUnexpectedEOF
		case err != nil:
			return err
		}
		if err := x.handle(token); err != nil {
			line, _ := d.InputPos()
			return fmt.Errorf("line %d: %w", line, err)
		}
		if x.depth <= 1 {
			r.nextElement()
		}
	}
}

func (x *xmlReader) handle(token xml.Token) error {
	switch t := token.(type) {
	case xml.StartElement:
		x.depth++
		return x.startElement(t)
	case xml.CharData:
		if x.inside == "remark" {
			return checkRemark(string(t))
		}
	case xml.EndElement:
		x.depth--
		if x.depth == 1 {
			return x.endChildOfRoot()
		}
	}
	return nil
}

func (x *xmlReader) startElement(e xml.StartElement) error {
	name := e.Name.Local
	switch {
	case x.depth == 1 && name != "osm":
		return fmt.Errorf("the root element is <%.40s>, not <osm>", name)
	case x.depth == 1:
		x.sawRoot = true
	case x.depth == 2:
		return x.startChildOfRoot(e)
	case x.depth > maxDepth:
		return fmt.Errorf("elements nest over %d deep", maxDepth)
	case x.inside != "" && name == "tag":
		x.way.tags[attr(e, "k")] = attr(e, "v")
	case x.inside == "way" && name == "nd":
		return x.addWayNode(e)
	case x.inside == "relation" && name == "member":
		id, err := idAttr(e, "ref")
		x.members = append(x.members, member{kind: attr(e, "type"), id: id, role: attr(e, "role")})
		return err
	}
	return nil
}

func (x *xmlReader) startChildOfRoot(e xml.StartElement) error {
	name := e.Name.Local
	var wanted bool
	switch name {
	case "remark":
		x.inside = name
		return nil
	case "error":
		return errors.New("the server reported an error, so the data is incomplete")
	case "node":
		wanted = x.visit.node != nil
	case "way", "relation":
		wanted = x.visit.way != nil
	default:
		return nil
	}
	if err := x.versions.next(name, attr(e, "id"), attr(e, "version")); err != nil {
		return err
	}
	if !wanted || deleted(e) {
		return nil
	}

	x.inside = name
	x.way.reset()
	x.members = x.members[:0]
	var err error
	x.way.id, err = idAttr(e, "id")
	if err == nil && name == "node" {
		x.point, err = position(e)
	}
	return err
}

func (x *xmlReader) endChildOfRoot() error {
	ended := x.inside
	x.inside = ""
	switch ended {
	case "node":
		return x.visit.node(x.way.id, x.point, x.way.tags)
	case "way":
		return x.visit.way(&x.way)
	case "relation":
		return x.visit.relation(&rawRelation{id: x.way.id, members: x.members, tags: x.way.tags})
	}
	return nil
}

// addWayNode reads an <nd>, which has a node's id, its position or both.
func (x *xmlReader) addWayNode(e xml.StartElement) error {
	p, err := position(e)
	if err != nil {
		return err
	}
	id := idFromPosition(p)
	if attr(e, "ref") != "" {
		id, err = idAttr(e, "ref")
		if err != nil {
			return err
		}
	}
	x.way.nodes = append(x.way.nodes, id)
	x.way.points = append(x.way.points, p)
	return nil
}

func attr(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}

// deleted reports an element that an editor such as JOSM kept after its removal.
func deleted(e xml.StartElement) bool {
	return attr(e, "action") == "delete" || attr(e, "visible") == "false"
}

func idAttr(e xml.StartElement, name string) (int64, error) {
	id, err := strconv.ParseInt(attr(e, name), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("<%s> has %s=%.40q, not an integer", e.Name.Local, name, attr(e, name))
	}
	return id, nil
}

func position(e xml.StartElement) (geo.Point, error) {
	latText, lngText := attr(e, "lat"), attr(e, "lon")
	if latText == "" && lngText == "" {
		return absent, nil
	}
	lat, latErr := strconv.ParseFloat(latText, 64)
	lng, lngErr := strconv.ParseFloat(lngText, 64)
	if latErr != nil || lngErr != nil {
		return absent, fmt.Errorf("<%s> has lat=%.40q lon=%.40q, not two numbers", e.Name.Local, latText, lngText)
	}
	return geo.Point{Lat: lat, Lng: lng}, nil
}
