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
	visitor
	depth   int
	sawRoot bool
	inside  string // the open child of <osm>, or "" if it is being skipped
	raw     rawWay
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
	x := xmlReader{visitor: v, raw: rawWay{tags: tags{}}}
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
		if err := x.take(token); err != nil {
			line, _ := d.InputPos()
			return fmt.Errorf("line %d: %w", line, err)
		}
		if x.depth <= 1 {
			r.nextElement()
		}
	}
}

func (x *xmlReader) take(token xml.Token) error {
	switch t := token.(type) {
	case xml.StartElement:
		x.depth++
		return x.open(t)
	case xml.CharData:
		if x.inside == "remark" {
			return checkRemark(string(t))
		}
	case xml.EndElement:
		if x.depth--; x.depth == 1 {
			closed := x.inside
			if x.inside = ""; closed == "way" {
				return x.way(&x.raw)
			}
		}
	}
	return nil
}

func (x *xmlReader) open(e xml.StartElement) (err error) {
	switch name := e.Name.Local; {
	case x.depth == 1:
		if x.sawRoot = name == "osm"; !x.sawRoot {
			return fmt.Errorf("the root element is <%.40s>, not <osm>", name)
		}
	case x.depth > maxDepth:
		return fmt.Errorf("elements nest over %d deep", maxDepth)
	case x.depth == 2 && name == "remark":
		x.inside = name
	case x.depth == 2 && name == "error":
		return errors.New("the server reported an error, so the data is incomplete")
	case x.depth == 2 && name == "way" && x.way != nil && !deleted(e):
		x.inside = name
		x.raw.reset()
		x.raw.id, err = idAttr(e, "id")
	case x.depth == 2 && name == "node" && x.node != nil && !deleted(e):
		id, idErr := idAttr(e, "id")
		p, err := position(e)
		if err = errors.Join(idErr, err); err != nil {
			return err
		}
		return x.node(id, p)
	case x.inside == "way" && name == "tag":
		x.raw.tags[attr(e, "k")] = attr(e, "v")
	case x.inside == "way" && name == "nd":
		p, err := position(e)
		if err != nil {
			return err
		}
		id := positionID(p)
		if attr(e, "ref") != "" {
			id, err = idAttr(e, "ref")
		}
		x.raw.nodes, x.raw.points = append(x.raw.nodes, id), append(x.raw.points, p)
		return err
	}
	return err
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
