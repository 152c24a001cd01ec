package media

import (
	"bytes"
	"encoding/binary"
)

// metadata is the little that is read from around a file's pixels. The readers trust
// no length, and leave it to the decoder to refuse a file.
type metadata struct {
	orientation int
	// profile is the ICC colour profile.
	profile  []byte
	scans    int
	animated bool
}

const exifHeader = "Exif\x00\x00"

func jpegMetadata(file []byte) (m metadata) {
	const endOfImage, startOfScan, app1 = 0xd9, 0xda, 0xe1
	for len(file) >= 4 {
		marker := file[1]
		if file[0] != 0xff || marker == 0 || marker == 0xff || marker >= 0xd0 && marker < endOfImage {
			file = file[1:] // coded pixels, padding, or a marker with no length
			continue
		}
		end := 2 + int(binary.BigEndian.Uint16(file[2:]))
		if marker == endOfImage || end < 4 || end > len(file) {
			break
		}
		switch body := file[4:end]; {
		case marker == startOfScan:
			m.scans++
		case marker == app1 && m.orientation == 0 && hasAt(body, 0, exifHeader):
			m.orientation = exifOrientation(body)
		case marker == app2 && hasAt(body, 0, profileHeader):
			m.profile = append(m.profile, from(body, int64(profileHeaderBytes))...)
		}
		file = file[end:]
	}
	return m
}

// A PNG chunk is a length, a name, the data and a checksum.
func pngMetadata(file []byte) (m metadata) {
	var packed []byte
	for rest := from(file, 8); len(rest) >= 8; rest = from(rest, 12+int64(binary.BigEndian.Uint32(rest))) {
		switch {
		case hasAt(rest, 4, "eXIf") && m.orientation == 0:
			m.orientation = exifOrientation(rest[8:])
		case hasAt(rest, 4, "iCCP"):
			packed = rest[8:]
		}
	}
	m.profile = unpackProfile(packed)
	return m
}

// A WebP chunk is a name, a length, and the data padded to an even length.
func webpMetadata(file []byte) (m metadata) {
	for rest := from(file, 12); len(rest) >= 8; rest = from(rest, 8+(int64(binary.LittleEndian.Uint32(rest[4:]))+1)&^1) {
		switch string(rest[:4]) {
		case "ANIM":
			m.animated = true
		case "ICCP":
			m.profile = rest[8:min(8+int64(binary.LittleEndian.Uint32(rest[4:])), int64(len(rest)))]
		case "EXIF":
			m.orientation = exifOrientation(rest[8:])
		}
	}
	return m
}

// exifOrientation returns the orientation tag of the first directory, or 0.
func exifOrientation(exif []byte) int {
	const orientationTag, entryBytes = 0x0112, 12
	tiff := bytes.TrimPrefix(exif, []byte(exifHeader))
	if len(tiff) < 8 {
		return 0
	}
	var order binary.ByteOrder = binary.BigEndian
	if hasAt(tiff, 0, "II") {
		order = binary.LittleEndian
	}
	directory := from(tiff, int64(order.Uint32(tiff[4:])))
	if len(directory) < 2 {
		return 0
	}
	for n, entry := order.Uint16(directory), directory[2:]; n > 0 && len(entry) >= entryBytes; n, entry = n-1, entry[entryBytes:] {
		if order.Uint16(entry) == orientationTag {
			return int(order.Uint16(entry[8:]))
		}
	}
	return 0
}

// from returns b[at:], or nothing if b is shorter.
func from(b []byte, at int64) []byte { return b[min(at, int64(len(b))):] }

func hasAt(b []byte, at int, text string) bool {
	return len(b) >= at+len(text) && string(b[at:at+len(text)]) == text
}
