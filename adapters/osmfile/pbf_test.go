package osmfile_test

import (
	"encoding/binary"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/osmfile"
)

func varints(ns ...uint64) (s string) {
	for _, n := range ns {
		s += string(binary.AppendUvarint(nil, n))
	}
	return s
}

func zigzags(ns ...int64) (s string) {
	for _, n := range ns {
		s += string(binary.AppendVarint(nil, n))
	}
	return s
}

func field(number uint64, data string) string { return varints(number<<3|2, uint64(len(data))) + data }

func pbfBlock(kind, data string) string {
	blob := field(1, data)
	header := field(1, kind) + varints(3<<3, uint64(len(blob)))
	return string(binary.BigEndian.AppendUint32(nil, uint32(len(header)))) + header + blob
}

// blockPBF writes block with what real extracts seldom use: no compression,
// ways first, a plain node, and a scale and an offset of its own.
func blockPBF() string {
	var table string
	for _, s := range []string{"", "highway", "primary", "name", "বনানী Road", "maxspeed", "36", "oneway", "yes", "residential", "18"} {
		table += field(1, s)
	}
	ways := field(3, varints(1<<3, 10)+field(2, varints(1, 3, 5, 7))+field(3, varints(2, 4, 6, 8))+field(8, zigzags(1, 1))) +
		field(3, varints(1<<3, 11)+field(2, varints(1, 5))+field(3, varints(9, 10))+field(8, zigzags(2, 1, 1, -3)))
	dense := field(2, field(1, zigzags(1, 1, 1))+field(8, zigzags(790, 0, 2))+field(9, zigzags(90400, 2, 0)))
	plain := field(1, varints(1<<3)+zigzags(4)+varints(8<<3)+zigzags(792)+varints(9<<3)+zigzags(90400))
	return pbfBlock("OSMHeader", field(4, "OsmSchema-V0.6")) +
		pbfBlock("OSMData", field(1, table)+field(2, ways)+field(2, dense)+field(2, plain)+varints(17<<3, 1e6, 19<<3, 23e9))
}

func TestDamagedPBFNeverPanics(t *testing.T) {
	whole := blockPBF()
	for i := range len(whole) {
		for _, flip := range []byte{0x01, 0x80} {
			damaged := []byte(whole)
			damaged[i] ^= flip
			_, err := read(t, string(damaged))
			require.True(t, err == nil || errors.Is(err, osmfile.ErrInvalid) || errors.Is(err, osmfile.ErrNoRoads), "%v", err)
		}
	}
}

func TestHistoryFilesAreRefused(t *testing.T) {
	_, err := read(t, pbfBlock("OSMHeader", field(4, "HistoricalInformation")))
	require.ErrorContains(t, err, "HistoricalInformation")

	for _, history := range []string{
		`<osm><node id="1" version="1" lat="0" lon="0"/><node id="1" version="2" visible="false"/></osm>`,
		`<osm><way id="1" version="1"/><way id="1" version="2"/></osm>`,
		`{"elements":[{"type":"relation","id":1,"version":1},{"type":"relation","id":1,"version":2}]}`,
	} {
		_, err := read(t, history)
		require.ErrorIs(t, err, osmfile.ErrInvalid)
		require.ErrorContains(t, err, "history file")
	}
}

func TestPBFBlocksOfUnknownTypeAreSkipped(t *testing.T) {
	unknown := pbfBlock("SomeoneElsesLongIndexBlockType", "\xff\xff")
	for _, content := range []string{blockPBF() + unknown, unknown + blockPBF()} {
		ways, err := read(t, content)
		require.NoError(t, err)
		require.Equal(t, block, ways)
	}
}
