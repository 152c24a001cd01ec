package media

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/draw"
	_ "image/gif" // for image.Decode; imaging brings WebP
	"image/jpeg"
	"image/png"
	"net/http"

	"github.com/kovidgoyal/imaging"

	"github.com/gathuni/gathuni/examples/services/internal/web"
)

// The published sizes.
const (
	thumbnail = iota
	medium
	original
	sizes
)

const (
	// thumbnailSide and mediumSide limit the longer side. No image is enlarged.
	thumbnailSide = 320
	mediumSide    = 1080
	jpegQuality   = 88
	// maxScans limits a progressive JPEG's passes over its pixels. Encoders make about ten.
	maxScans = 100

	// The decoders fail on some files that other programs open, so neither blames the file.
	unsupported refusal = "the image is saved in a form that this service cannot read; save it again as an ordinary JPEG or PNG"
	unreadable  refusal = "the image could not be read; it may be cut short, or need saving again as an ordinary JPEG or PNG"
)

var sizeNames = [sizes]string{"thumbnail", "medium", "original"}

// upright holds, for each EXIF orientation but the plain one, the turn that undoes it.
var upright = map[int]func(image.Image) image.Image{
	2: imaging.FlipH, 3: imaging.Rotate180, 4: imaging.FlipV, 5: imaging.Transpose,
	6: imaging.Rotate270, 7: imaging.Transverse, 8: imaging.Rotate90,
}

// A source is a file whose headers promise an image within the limits.
type source struct {
	file          []byte
	mediaType     string
	width, height int
	metadata
}

// A rendering is a photo in every size.
type rendering struct {
	width, height int
	files         [sizes]encoded
}

type encoded struct {
	data      []byte
	extension string
}

// inspect reads only headers. Its error is a refusal.
func inspect(file []byte) (source, error) {
	s := source{file: file, mediaType: http.DetectContentType(file)}
	switch s.mediaType {
	case "image/jpeg":
		s.metadata = jpegMetadata(file)
	case "image/png":
		s.metadata = pngMetadata(file)
	case "image/webp":
		s.metadata = webpMetadata(file)
	case "image/gif":
	default:
		return s, refusal("the file is not a JPEG, PNG, GIF or WebP image")
	}
	if !usableProfile(s.profile) {
		s.profile = nil
	}
	config, _, err := image.DecodeConfig(bytes.NewReader(file))
	s.width, s.height = config.Width, config.Height
	switch {
	case err != nil || min(s.width, s.height) < 1:
		return s, refusalOf(err)
	case max(s.width, s.height) > MaxSide || s.width*s.height > MaxPixels:
		return s, refusal(fmt.Sprintf("the image has %d by %d pixels; the limits are %d megapixels and %s pixels a side",
			s.width, s.height, MaxPixels/1_000_000, web.Count(MaxSide)))
	case s.scans > maxScans:
		return s, refusal(fmt.Sprintf("the JPEG has over %d scans", maxScans))
	case s.animated:
		return s, refusal("an animated WebP cannot be posted")
	}
	return s, nil
}

func refusalOf(err error) refusal {
	if errors.As(err, new(jpeg.UnsupportedError)) || errors.As(err, new(png.UnsupportedError)) {
		return unsupported
	}
	return unreadable
}

// render decodes the file and encodes its pixels in each size. Its error is a refusal.
//
// It does not use imaging.Decode, which decodes every frame of an animation, and fails
// a good photo for a fault in its EXIF.
func (s source) render() (r rendering, err error) {
	defer func() {
		if recover() != nil || err != nil {
			err = refusalOf(err)
		}
	}()
	img, _, err := image.Decode(bytes.NewReader(s.file))
	if err != nil {
		return r, err
	}
	if whole := image.Rect(0, 0, s.width, s.height); img.Bounds() != whole { // a GIF's frame can be smaller
		canvas := image.NewNRGBA(whole)
		draw.Draw(canvas, whole, img, image.Point{}, draw.Src)
		img = canvas
	}
	if s.mediaType == "image/webp" {
		widenRange(img)
	}
	opaque := imaging.IsOpaque(img)
	if turn := upright[s.orientation]; turn != nil {
		img = turn(img)
	}
	r.width, r.height = img.Bounds().Dx(), img.Bounds().Dy()

	// PNG keeps transparency, and the sharp edges of a screenshot's original.
	if r.files[original], err = s.encode(img, !opaque || s.mediaType == "image/png" || s.mediaType == "image/gif"); err != nil {
		return r, err
	}
	img = shrink(img, mediumSide, opaque)
	if r.files[medium], err = s.encode(img, !opaque); err != nil {
		return r, err
	}
	r.files[thumbnail], err = s.encode(shrink(img, thumbnailSide, opaque), !opaque)
	return r, err
}

// widenRange corrects a lossy WebP, whose samples run from 16 to 235 or 240 as in
// video. Package image reads them as 0 to 255, which would make black grey.
func widenRange(img image.Image) {
	switch img := img.(type) {
	case *image.NYCbCrA:
		widenRange(&img.YCbCr)
	case *image.YCbCr:
		widen := func(plane []uint8, span, from, to int) {
			for i, v := range plane {
				plane[i] = uint8(min(max((int(v)-from)*255/span+to, 0), 255))
			}
		}
		widen(img.Y, 219, 16, 0)
		widen(img.Cb, 224, 128, 128)
		widen(img.Cr, 224, 128, 128)
	}
}

func shrink(img image.Image, side int, opaque bool) image.Image {
	width, height := img.Bounds().Dx(), img.Bounds().Dy()
	longer := max(width, height)
	if longer <= side {
		return img
	}
	scale := func(n int) int { return max(1, (n*side+longer/2)/longer) }
	return imaging.ResizeWithOpacity(img, scale(width), scale(height), imaging.CatmullRom, opaque)
}

func (s source) encode(img image.Image, asPNG bool) (encoded, error) {
	var out bytes.Buffer
	if asPNG {
		if rgb, ok := img.(*imaging.NRGB); ok {
			img = imaging.Clone(rgb) // the encoder would give a type that it does not know 16 bits a channel
		}
		if err := png.Encode(&out, img); err != nil {
			return encoded{}, err
		}
		return encoded{pngWithProfile(out.Bytes(), s.profile), ".png"}, nil
	}
	if err := jpeg.Encode(&out, img, &jpeg.Options{Quality: jpegQuality}); err != nil {
		return encoded{}, err
	}
	return encoded{jpegWithProfile(out.Bytes(), s.profile), ".jpg"}, nil
}
