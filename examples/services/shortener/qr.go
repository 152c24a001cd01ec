package main

import (
	"image"
	"image/color"
	"image/png"
	"net/http"
	"time"

	"github.com/boombuler/barcode/qr"

	"github.com/gathuni/gathuni/examples/services/internal/web"
)

const (
	// qrModule is the pixels in one square of a QR code: enough to print on a poster.
	qrModule = 16
	// qrMargin is the blank squares around it, which scanners need.
	qrMargin = 4
	// maxQRBytes is room for the longest host name, and bounds the image.
	maxQRBytes = 300
)

func (s *service) qr(w http.ResponseWriter, r *http.Request) error {
	now := time.Now()
	e, err := s.cache.get(r.Context(), r.PathValue("code"), now)
	if err != nil {
		return err
	}
	if status := e.status(now); status != active {
		return errGone(status)
	}
	shortURL := s.targets.shortURL(r, e.Code)
	if len(shortURL) > maxQRBytes {
		return web.Errorf(http.StatusBadRequest, "the short URL is over %d bytes", maxQRBytes)
	}
	code, err := qr.Encode(shortURL, qr.M, qr.Auto)
	if err != nil {
		return err
	}
	squares := code.Bounds().Dx()
	side := (squares + 2*qrMargin) * qrModule
	picture := image.NewPaletted(image.Rect(0, 0, side, side), color.Palette{color.White, color.Black})
	for y := range squares * qrModule {
		row := picture.Pix[picture.PixOffset(qrMargin*qrModule, qrMargin*qrModule+y):]
		for x := range squares {
			shade := uint8(picture.Palette.Index(code.At(x, y/qrModule)))
			for i := range qrModule {
				row[x*qrModule+i] = shade
			}
		}
	}
	w.Header().Set("Content-Type", "image/png")
	_ = png.Encode(w, picture) // the client has gone
	return nil
}
