package media

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzMetadata(f *testing.F) {
	const exif = exifHeader + "MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00"
	f.Add([]byte(exif))
	f.Add([]byte("\xff\xd8\xff\xe1\x00\x1e" + exif + "\xff\xda\x00\x02\xff\xd9"))
	f.Add([]byte("\x89PNG\r\n\x1a\n\x00\x00\x00\x1ceXIf" + exif))
	f.Add([]byte("RIFF\x28\x00\x00\x00WEBPEXIF\x1c\x00\x00\x00" + exif))
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, m := range []metadata{jpegMetadata(file), pngMetadata(file), webpMetadata(file), {orientation: exifOrientation(file)}} {
			require.LessOrEqual(t, len(m.profile), max(len(file), maxProfileBytes+1))
			require.LessOrEqual(t, 4*m.scans, len(file))
			if m.orientation != 0 {
				require.True(t, bytes.Contains(file, []byte{1, 0x12}) || bytes.Contains(file, []byte{0x12, 1}), "an orientation with no tag")
			}
		}
	})
}
