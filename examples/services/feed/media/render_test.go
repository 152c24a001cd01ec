package media

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var red, green, blue, white = color.NRGBA{255, 0, 0, 255}, color.NRGBA{0, 255, 0, 255}, color.NRGBA{0, 0, 255, 255}, color.NRGBA{255, 255, 255, 255}

// quarters paints the top left, top right, bottom left and bottom right.
func quarters(width, height int, colors ...color.NRGBA) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			img.SetNRGBA(x, y, colors[2*(2*y/height)+2*x/width])
		}
	}
	return img
}

func requireQuarters(t *testing.T, file encoded, want ...color.NRGBA) image.Point {
	t.Helper()
	img, _, err := image.Decode(bytes.NewReader(file.data))
	require.NoError(t, err)
	size := img.Bounds().Size()
	for i, c := range want {
		got := color.NRGBAModel.Convert(img.At(size.X*(1+2*(i%2))/4, size.Y*(1+2*(i/2))/4)).(color.NRGBA)
		require.InDeltaSlice(t, []uint8{c.R, c.G, c.B, c.A}, []uint8{got.R, got.G, got.B, got.A}, 8, "quarter %d", i)
	}
	return size
}

func exif(order binary.AppendByteOrder, orientation int) []byte {
	b := order.AppendUint32(order.AppendUint16([]byte("II"), 42), 8)
	if order == binary.BigEndian {
		copy(b, "MM")
	}
	b = order.AppendUint32(order.AppendUint16(order.AppendUint16(order.AppendUint16(b, 1), 0x0112), 3), 1)
	return append(order.AppendUint16(b, uint16(orientation)), "\x00\x00\x00\x00\x00\x00secret place"...)
}

func segment(marker byte, body string) []byte {
	return append(binary.BigEndian.AppendUint16([]byte{0xff, marker}, uint16(len(body)+2)), body...)
}

func jpegOf(t *testing.T, img image.Image, segments ...[]byte) []byte {
	var out bytes.Buffer
	require.NoError(t, jpeg.Encode(&out, img, &jpeg.Options{Quality: 95}))
	return slices.Insert(out.Bytes(), 2, slices.Concat(segments...)...)
}

func chunk(name string, data []byte) []byte {
	b := append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), name+string(data)...)
	return binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b[4:]))
}

func pngOf(t *testing.T, img image.Image, chunks ...[]byte) []byte {
	var out bytes.Buffer
	require.NoError(t, png.Encode(&out, img))
	return slices.Insert(out.Bytes(), 33, slices.Concat(chunks...)...)
}

func pngHeader(width, height uint32) []byte {
	size := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, width), height)
	return append([]byte("\x89PNG\r\n\x1a\n"), chunk("IHDR", append(size, 8, 2, 0, 0, 0))...)
}

func riff(name string, data []byte) []byte {
	return slices.Concat([]byte(name), binary.LittleEndian.AppendUint32(nil, uint32(len(data))), data, make([]byte, len(data)%2))
}

// webpOf returns a lossless 40 by 20 WebP of one colour, whose pixels take no bits.
func webpOf(c color.NRGBA, chunks ...[]byte) []byte {
	data, at := make([]byte, 16), 0
	put := func(value, bits int) {
		for i := range bits {
			data[at/8] |= byte(value>>i&1) << (at % 8)
			at++
		}
	}
	put(0x2f, 8)
	put(39|19<<14, 28)
	put(0, 7)
	for _, symbol := range []uint8{c.G, c.R, c.B, c.A, 0} {
		put(0b101|int(symbol)<<3, 11)
	}
	canvas := riff("VP8X", []byte{8, 0, 0, 0, 39, 0, 0, 19, 0, 0})
	return riff("RIFF", slices.Concat([]byte("WEBP"), canvas, riff("VP8L", data), slices.Concat(chunks...)))
}

func mustRender(t *testing.T, file []byte) rendering {
	t.Helper()
	s, err := inspect(file)
	require.NoError(t, err)
	r, err := s.render()
	require.NoError(t, err)
	for _, f := range r.files {
		require.False(t, bytes.Contains(f.data, []byte("secret place")), "metadata survived")
	}
	return r
}

func TestEveryOrientationComesOutUpright(t *testing.T) {
	// As stored, by the EXIF standard's table of where row 0 and column 0 belong.
	for orientation, stored := range map[int][]color.NRGBA{
		0: {red, green, blue, white}, 9: {red, green, blue, white},
		1: {red, green, blue, white}, 2: {green, red, white, blue}, 3: {white, blue, green, red}, 4: {blue, white, red, green},
		5: {red, blue, green, white}, 6: {green, white, red, blue}, 7: {white, green, blue, red}, 8: {blue, red, white, green},
	} {
		img := quarters(65, 33, stored...)
		if orientation >= 5 && orientation <= 8 {
			img = quarters(33, 65, stored...)
		}
		for _, file := range [][]byte{
			jpegOf(t, img, segment(0xe1, "http://ns.adobe.com/xap/1.0/\x00secret place"), segment(0xe1, exifHeader+string(exif(binary.BigEndian, orientation)))),
			jpegOf(t, img, segment(0xe1, exifHeader+string(exif(binary.LittleEndian, orientation))), segment(0xfe, "secret place")),
			pngOf(t, img, chunk("tEXt", []byte("a\x00secret place")), chunk("eXIf", exif(binary.BigEndian, orientation))),
		} {
			for _, f := range mustRender(t, file).files {
				require.Equal(t, image.Pt(65, 33), requireQuarters(t, f, red, green, blue, white), "orientation %d", orientation)
			}
		}
	}
}

func TestFormats(t *testing.T) {
	faint := color.NRGBA{0, 0, 255, 128}
	for _, f := range mustRender(t, pngOf(t, quarters(1200, 40, red, color.NRGBA{}, faint, white))).files {
		requireQuarters(t, f, red, color.NRGBA{}, faint, white)
	}
	for _, f := range mustRender(t, webpOf(faint, riff("EXIF", exif(binary.LittleEndian, 6)))).files {
		require.Equal(t, image.Pt(20, 40), requireQuarters(t, f, faint))
	}

	frame := image.NewPaletted(image.Rect(20, 0, 40, 20), palette.WebSafe)
	draw.Draw(frame, frame.Rect, image.NewUniform(green), image.Point{}, draw.Src)
	var animation bytes.Buffer
	require.NoError(t, gif.EncodeAll(&animation, &gif.GIF{
		Image: []*image.Paletted{frame, image.NewPaletted(frame.Rect, palette.WebSafe)}, Delay: []int{1, 1}, Config: image.Config{Width: 40, Height: 20},
	}))
	requireQuarters(t, mustRender(t, animation.Bytes()).files[original], color.NRGBA{}, green)

	sliver := mustRender(t, pngOf(t, quarters(2, 5000, red, red, red, red)))
	require.Equal(t, image.Pt(1, thumbnailSide), requireQuarters(t, sliver.files[thumbnail], red))
	require.Equal(t, []string{".jpg", ".png"}, []string{sliver.files[medium].extension, sliver.files[original].extension})

	requireQuarters(t, mustRender(t, jpegOf(t, quarters(32, 32, red, red, red, red), segment(0xe1, exifHeader+"broken EXIF"))).files[medium], red)

	lossy := &image.NYCbCrA{YCbCr: image.YCbCr{Y: []uint8{0, 16, 235, 255}, Cb: []uint8{128, 240}, Cr: []uint8{0, 128}}}
	widenRange(lossy)
	require.Equal(t, [][]uint8{{0, 0, 255, 255}, {128, 255}, {0, 128}}, [][]uint8{lossy.Y, lossy.Cb, lossy.Cr})
}

func TestEverySizeKeepsTheColourProfile(t *testing.T) {
	img := quarters(32, 32, red, red, red, red)
	inEachFormat := func(profile string) [][]byte {
		var packed bytes.Buffer
		w := zlib.NewWriter(&packed)
		_, err := w.Write([]byte(profile))
		require.NoError(t, errors.Join(err, w.Close()))
		half := len(profile) / 2
		return [][]byte{
			pngOf(t, img, chunk("iCCP", append([]byte("secret place\x00\x00"), packed.Bytes()...)), chunk("eXIf", exif(binary.BigEndian, 1))),
			webpOf(red, riff("ICCP", []byte(profile)), riff("XMP ", []byte("secret place"))),
			jpegOf(t, img, segment(0xe2, "ICC_PROFILE\x00\x01\x02"+profile[:half]), segment(0xe2, "ICC_PROFILE\x00\x02\x02"+profile[half:])),
		}
	}
	header := strings.Repeat("\x00", 16)
	short, long, huge := header+"RGB wide!", header+"RGB "+strings.Repeat("0123456789", 9000), header+"RGB "+strings.Repeat("x", maxProfileBytes)
	for profile, want := range map[string]string{short: short, long: long, header + "CMYK": "", huge: ""} {
		files := inEachFormat(profile)
		if profile == huge {
			files = files[:2] // two segments of a JPEG cannot hold it
		}
		for _, file := range files {
			for _, f := range mustRender(t, file).files {
				requireQuarters(t, f, red)
				published, err := inspect(f.data)
				require.NoError(t, err)
				require.Equal(t, want, string(published.profile), "%.4q as %s", file, f.extension)
			}
		}
	}
}

func TestValidFilesThatCannotBeReadAreNotBlamed(t *testing.T) {
	whole := jpegOf(t, quarters(8, 8, red, red, red, red))
	frame := bytes.Index(whole, []byte{0xff, 0xc0})
	for name, change := range map[string]struct {
		at int
		to byte
	}{"arithmetic coding": {1, 0xc9}, "lossless": {1, 0xc3}, "12 bits": {4, 12}} {
		file := slices.Clone(whole)
		file[frame+change.at] = change.to
		_, err := inspect(file)
		require.Equal(t, unsupported, err, name)
	}
}

func TestHeadersAloneRefuse(t *testing.T) {
	_, err := inspect(pngHeader(8192, 6144))
	require.NoError(t, err, "a phone's 50 megapixels")
	_, err = inspect(pngHeader(8000, MaxPixels/8000))
	require.NoError(t, err, "at the limit")
	small := jpegOf(t, quarters(8, 8, red, red, red, red))
	for reason, file := range map[string][]byte{
		"not a JPEG":     []byte(`<svg xmlns="http://www.w3.org/2000/svg"/>`),
		"GIF or WebP":    []byte("P5 1 1 255 x"),
		"be read":        pngHeader(0, 10),
		"8000 by 6501":   pngHeader(8000, MaxPixels/8000+1),
		"30000 by 30000": pngHeader(MaxSide, MaxSide),
		"8000 by 8000":   pngHeader(8000, 8000),
		"30001 by 1":     pngHeader(MaxSide+1, 1),
		"scans":          slices.Insert(small, len(small)-2, bytes.Repeat(segment(0xda, "scan"), maxScans)...),
		"animated WebP":  webpOf(red, riff("ANIM", make([]byte, 6))),
	} {
		_, err := inspect(file)
		require.ErrorContains(t, err, reason)
		require.IsType(t, refusal(""), err)
	}
}

func TestDamageIsRefusedOrHarmless(t *testing.T) {
	img, tags, random := quarters(16, 16, red, green, blue, white), exif(binary.BigEndian, 6), rand.New(rand.NewPCG(1, 2))
	for _, whole := range [][]byte{
		jpegOf(t, img, segment(0xe1, exifHeader+string(tags))), pngOf(t, img, chunk("eXIf", tags)), webpOf(red, riff("EXIF", tags)),
	} {
		for i := range whole {
			changed := slices.Clone(whole)
			changed[i] = byte(random.Uint32())
			for _, file := range [][]byte{whole[:i], changed} {
				s, err := inspect(file)
				if err == nil && s.width*s.height < 10_000 {
					_, err = s.render()
				}
				if err != nil {
					require.IsType(t, refusal(""), err)
				}
			}
		}
	}
}
