package media

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"
)

// Without its colour profile, a phone's wide-gamut photo or screenshot would look washed
// out. So each published size carries the upload's, whatever the formats of the two.

const (
	// maxProfileBytes limits a profile that is kept. Most have a few thousand.
	maxProfileBytes = 1 << 20

	// A JPEG holds a profile in parts. Each is an APP2 segment with this header, then
	// the part's number and the number of parts.
	app2               = 0xe2
	profileHeader      = "ICC_PROFILE\x00"
	profileHeaderBytes = len(profileHeader) + 2
	profilePartBytes   = 0xffff - 2 - profileHeaderBytes
)

// usableProfile reports whether a profile is for RGB, which is what is published.
func usableProfile(profile []byte) bool {
	const colourSpaceAt = 16
	return len(profile) <= maxProfileBytes && hasAt(profile, colourSpaceAt, "RGB ")
}

// unpackProfile reads a PNG's iCCP chunk: a name, two zero bytes and a zlib stream.
func unpackProfile(chunk []byte) []byte {
	_, packed, _ := bytes.Cut(chunk, []byte{0, 0})
	r, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil
	}
	profile, err := io.ReadAll(io.LimitReader(r, maxProfileBytes+1))
	if err != nil {
		return nil
	}
	return profile
}

func jpegWithProfile(file, profile []byte) []byte {
	var segments []byte
	parts := slices.Collect(slices.Chunk(profile, profilePartBytes))
	for i, part := range parts {
		segments = binary.BigEndian.AppendUint16(append(segments, 0xff, app2), uint16(2+profileHeaderBytes+len(part)))
		segments = slices.Concat(segments, []byte(profileHeader), []byte{byte(i + 1), byte(len(parts))}, part)
	}
	return slices.Insert(file, len("\xff\xd8"), segments...)
}

func pngWithProfile(file, profile []byte) []byte {
	const afterHeaderChunk = 33
	if profile == nil {
		return file
	}
	named := bytes.NewBufferString("iCCPprofile\x00\x00")
	packer := zlib.NewWriter(named)
	_, _ = packer.Write(profile) // a buffer takes everything
	_ = packer.Close()
	chunk := append(binary.BigEndian.AppendUint32(nil, uint32(named.Len()-len("iCCP"))), named.Bytes()...)
	return slices.Insert(file, afterHeaderChunk, binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(named.Bytes()))...)
}
