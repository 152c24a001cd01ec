package osmfile

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// A PBF file is a series of blocks. Each is a 4-byte length, a BlobHeader message of that
// length, and a Blob message, which is usually compressed. The first blob lists the features
// that the file needs, and the others hold the elements: see pbf_elements.go.

// Field numbers from the format's fileformat.proto and osmformat.proto.
const (
	blobHeaderType     = 1
	blobHeaderDataSize = 3

	blobRaw      = 1
	blobZlibData = 3

	headerRequiredFeatures = 4
)

// A pbfReader decodes the blocks of one file.
type pbfReader struct {
	protobuf
	visit                    visitor
	compressed, decompressed bytes.Buffer
	way                      rawWay
	tags                     tags // of the current node or relation

	// Of the current block:
	strings                           []string
	granularity, latOffset, lngOffset int64 // nanodegrees
}

// isPBF reports whether a file starts as a block does: with a length under 64 KiB, and then
// the field that holds the block's type. That is nearly always OSMHeader.
func isPBF(head []byte) bool {
	const typeKey = blobHeaderType<<3 | wireBytes
	return len(head) > 4 && head[0] == 0 && head[1] == 0 && (head[4] == typeKey || bytes.Contains(head, []byte("OSMHeader")))
}

func readPBF(ctx context.Context, r io.Reader, v visitor) error {
	p := pbfReader{visit: v, way: rawWay{tags: tags{}}, tags: tags{}}
	for n := 1; ctx.Err() == nil; n++ {
		var headerSize uint32
		err := binary.Read(r, binary.BigEndian, &headerSize)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = p.readBlock(r, headerSize)
		}
		if err != nil {
			return fmt.Errorf("PBF block %d: %w", n, err)
		}
	}
	return ctx.Err()
}

func (p *pbfReader) readBlock(r io.Reader, headerSize uint32) error {
	header, err := p.readBytes(r, uint64(headerSize))
	if err != nil {
		return err
	}
	fields := p.firstFields(header)
	blobType := string(fields[blobHeaderType].bytes)
	if p.err != nil || blobType == "" {
		return errors.New("its header is damaged")
	}
	blob, err := p.readBytes(r, fields[blobHeaderDataSize].varint)
	if err != nil {
		return err
	}
	if blobType != "OSMHeader" && blobType != "OSMData" {
		return nil // the format lets writers add types of their own, which readers skip
	}
	data, err := p.decompress(blob)
	if err != nil {
		return err
	}
	if blobType == "OSMHeader" {
		err = p.checkFeatures(data)
	} else {
		err = p.readElements(data)
	}
	if p.err != nil { // the cause of any other error
		return p.err
	}
	return err
}

// readBytes returns the next size bytes, which are valid until the next call.
func (p *pbfReader) readBytes(r io.Reader, size uint64) ([]byte, error) {
	if size > MaxElementBytes {
		return nil, fmt.Errorf("it is over %d bytes", MaxElementBytes)
	}
	p.compressed.Reset()
	_, err := io.CopyN(&p.compressed, r, int64(size))
	return p.compressed.Bytes(), err
}

func (p *pbfReader) decompress(blob []byte) ([]byte, error) {
	for number, f := range p.fields(blob) {
		switch number {
		case blobRaw:
			return f.bytes, nil
		case blobZlibData:
			z, err := zlib.NewReader(bytes.NewReader(f.bytes))
			if err != nil {
				return nil, err
			}
			p.decompressed.Reset()
			n, err := p.decompressed.ReadFrom(io.LimitReader(z, MaxElementBytes+1))
			if n > MaxElementBytes {
				return nil, fmt.Errorf("it unpacks to over %d bytes", MaxElementBytes)
			}
			return p.decompressed.Bytes(), err
		}
	}
	return nil, errors.New("it is damaged, or compressed with something other than zlib")
}

func (p *pbfReader) checkFeatures(header []byte) error {
	for number, f := range p.fields(header) {
		if number != headerRequiredFeatures {
			continue
		}
		switch name := string(f.bytes); name {
		case "OsmSchema-V0.6", "DenseNodes", "LocationsOnWays":
		default:
			return fmt.Errorf("it needs the unsupported feature %.40q", name)
		}
	}
	return nil
}
