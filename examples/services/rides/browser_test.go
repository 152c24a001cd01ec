package main_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/geo"
)

// pagePixels returns JavaScript for a hash of what a canvas shows.
func pagePixels(canvas string) string {
	return fmt.Sprintf(`(c => new Int32Array(c.getContext("2d").getImageData(0, 0, c.width, c.height).data.buffer)
		.reduce((hash, pixel) => Math.imul(hash ^ hash >>> 15, 16777619) + pixel | 0, 1))(document.querySelector(%q))`, canvas)
}

// pageChanges requires that a canvas looks different after do, and returns its earlier hash.
func pageChanges(b *servicetest.Tab, canvas string, do func()) int {
	before := servicetest.Eval[int](b, pagePixels(canvas))
	do()
	b.Wait(fmt.Sprintf("%s !== %d", pagePixels(canvas), before))
	return before
}

func pageMouse(t *testing.T, b *servicetest.Tab, events ...input.DispatchMouseEventParams) {
	t.Helper()
	for _, event := range events {
		_, err := chromedp.Call(b.Context(), input.DispatchMouseEvent, event)
		require.NoError(t, err)
	}
}

// pagePinch spreads two fingers on a phone's map.
func pagePinch(t *testing.T, b *servicetest.Tab) {
	t.Helper()
	fingers := func(apart float64) []*input.TouchPoint {
		return []*input.TouchPoint{{ID: new(1.0), X: 160 - apart, Y: 250}, {ID: new(2.0), X: 160 + apart, Y: 250}}
	}
	for _, event := range []input.DispatchTouchEventParams{
		{Type: "touchStart", TouchPoints: fingers(30)},
		{Type: "touchMove", TouchPoints: fingers(100)},
		{Type: "touchEnd", TouchPoints: []*input.TouchPoint{}},
	} {
		_, err := chromedp.Call(b.Context(), input.DispatchTouchEvent, event)
		require.NoError(t, err)
	}
}

// pageQuote picks two places on the generated map and waits for the fare.
func pageQuote(b *servicetest.Tab) string {
	b.See("#title", "Where are you?")
	b.Do(chromedp.MouseClickXY(560, 420))
	b.See("#title", "Where to?")
	b.Do(chromedp.MouseClickXY(860, 300))
	b.See("#fare", "৳")
	b.See("#surge", "surge")
	return b.Text("#fare")
}

func TestPageWithFleet(t *testing.T) {
	in := servicetest.Embedded(t, "-demo", "-demo-speed=40", "-demo-drivers=60", "-surge-interval=500ms", "-traffic-interval=500ms").Start()
	b := servicetest.Browser(t)
	b.Open(in.URL)
	b.See("#credit", "generated")
	b.Wait("document.querySelector('#map').dataset.cars > 0")
	pageChanges(b, "#live", func() {}) // the cars move

	fare := pageQuote(b)
	b.Click("#request")
	b.See("#progress", "")
	require.NotEmpty(t, b.Text("#driver-name"))
	b.See("#title", "You have arrived")
	b.See("#fare-note", "Paid")
	require.Equal(t, fare, b.Text("#fare"), "the receipt is for the quoted fare")
	require.NotEmpty(t, servicetest.Eval[string](b, "document.querySelector('#reason').textContent"))
	b.Screenshot("rides-receipt")
	b.Click("#again")

	// Each layer draws something in dry weather, and says what that means.
	for _, layer := range []string{"cells", "leaves", "surge", "speeds"} {
		toggle := func() { b.Click("#layers [value=" + layer + "]") }
		bare := pageChanges(b, "#overlay", toggle)
		b.See("#about-"+layer, "")
		b.Screenshot("rides-" + layer)
		toggle()
		b.Wait(fmt.Sprintf("%s === %d", pagePixels("#overlay"), bare))
	}

	// Rain raises the fares.
	trisha := signUp(t, in, "Trisha", "rider")
	b.Click("#rain")
	b.See("#rain[aria-checked=true]", "Rain")
	servicetest.Eventually(t, maxLag, "surge", func() bool { return trisha.quote(t, between(trishaAt, gulshan)).Surge > 1.3 })
	b.Click("[value=speeds]")
	screenshots(b, "rides-rain")
	b.Phone()
	b.See("#about-speeds", "km/h")

	// A real driver is drawn among the simulated ones, who have keys.
	type shape struct {
		geo.Point
		Key string
	}
	signUp(t, in, "Rafiq", "driver").ping(t, geo.Point{Lat: 23, Lng: 90})
	require.Equal(t, []shape{{Point: geo.Point{Lat: 23, Lng: 90}}}, read[struct{ Cars []shape }](t, trisha, "/v1/map/layers?lat=23&lng=90&show=cars").Cars)
	for _, c := range read[struct{ Cars []shape }](t, trisha, "/v1/map/layers?lat=23.79&lng=90.40&show=cars").Cars {
		require.NotEmpty(t, c.Key, "a simulated car is drawn twice")
	}
}

func TestPageWithoutFleet(t *testing.T) {
	in := servicetest.Embedded(t).Start()
	b := servicetest.Browser(t)
	b.Open(in.URL)
	b.See("#no-drivers", "-demo")
	b.Gone("#rain")

	// A double click picks one place, and a place far from the roads can be picked again.
	for _, count := range []int64{1, 2} {
		pageMouse(t, b,
			input.DispatchMouseEventParams{Type: "mousePressed", X: 600, Y: 400, Button: "left", ClickCount: count},
			input.DispatchMouseEventParams{Type: "mouseReleased", X: 600, Y: 400, Button: "left", ClickCount: count})
	}
	b.See("#title", "Where to?")
	b.Click("#reset")
	for range 4 {
		b.Click("#zoom-out")
	}
	b.Do(chromedp.MouseClickXY(1200, 500))
	b.See("#problem", "There is no road near that place.")
	b.Click("#home")
	pageQuote(b)
	b.Gone("#problem")
	b.Click("#reset")

	pageChanges(b, "#ground", func() {
		pageMouse(t, b,
			input.DispatchMouseEventParams{Type: "mousePressed", X: 600, Y: 400, Button: "left", ClickCount: 1},
			input.DispatchMouseEventParams{Type: "mouseMoved", X: 700, Y: 450, Button: "left", Buttons: 1},
			input.DispatchMouseEventParams{Type: "mouseReleased", X: 700, Y: 450, Button: "left", ClickCount: 1})
	})
	require.Equal(t, "Where are you?", b.Text("#title"), "a drag picks no place")
	for _, move := range []func(){
		func() { b.Press(kb.ArrowLeft) },
		func() { b.Press("+") },
		func() {
			pageMouse(t, b, input.DispatchMouseEventParams{Type: "mouseWheel", X: 600, Y: 400, DeltaX: 1, DeltaY: -120})
		},
		func() { b.Click("#zoom-out") },
		func() { b.Click("#zoom-in") },
		func() { b.Click("#home") },
	} {
		pageChanges(b, "#ground", move)
	}

	b.Phone()
	b.Wait("document.querySelector('#ground').width === 540") // 360 pixels at a density of 1.5
	scale := b.Text("#scale")
	pagePinch(t, b)
	b.Wait(fmt.Sprintf("document.querySelector('#scale').textContent !== %q", scale))
	b.Fits()
	pageChanges(b, "#ground", func() { b.Scheme("dark") })
}
