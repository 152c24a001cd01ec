package main_test

import (
	"net/http"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
)

// screenshots saves the page at both sizes, and requires that it fits a phone.
func screenshots(b *servicetest.Tab, name string) {
	b.Screenshot(name)
	b.Phone()
	b.Fits()
	b.Screenshot(name + "-phone")
	b.Desktop()
}

// keepStill turns the page's animations off, which saves the processor.
func keepStill(t *testing.T, b *servicetest.Tab) {
	_, err := chromedp.Call(b.Context(), emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-reduced-motion", Value: "reduce"}},
	})
	require.NoError(t, err)
}

func TestTwoWindowsPlayATrip(t *testing.T) {
	in := servicetest.Embedded(t, "-offer-time=1m").Start()
	rider := servicetest.Browser(t)
	rider.Open(in.URL)
	driver := rider.NewTab()
	driver.Open(in.URL + "/driver")
	driver.See("#signup", "Start driving")

	// The sign-up is sent twice, and makes one account.
	driver.Type("[name=car_no]", plate)
	driver.Type("[name=name]", "রফিক")
	driver.LoseReply("/v1/users")
	driver.Press(kb.Enter)
	driver.See("#signup .problem", "did not answer")
	token := driver.SignUp("রফিক")
	require.Equal(t, plate, in.As(token).Get(t, "/v1/me").Want(http.StatusOK).Field("car_no"))
	driver.See("#title", "You are offline")
	driver.Do(chromedp.MouseClickXY(545, 400))
	driver.See("#title", "Waiting for a rider")

	// A driver who goes offline before the pickup gives the trip up.
	pageQuote(rider)
	rider.LoseReply("/v1/trips")
	rider.Click("#request")
	rider.See("#title", "Finding your driver")
	rider.Gone("#problem")
	driver.Click("#accept")
	rider.See("#driver-name", "রফিক")
	driver.Click("#offline")
	driver.See("#hint", "no longer yours")
	rider.See("#title", "Finding another driver")
	rider.Click("#cancel")
	rider.Click("#again")

	driver.Do(chromedp.MouseClickXY(545, 400))
	fare := pageQuote(rider)
	details := rider.Text("#fare-note")
	rider.Click("#request")
	driver.See("#hint", "Answer within")
	require.Equal(t, fare+details, driver.Text("#fare")+driver.Text("#fare-note"))
	screenshots(driver, "rides-driver-offer")
	driver.Click("#accept")
	driver.See("#hint", "You are there")
	driver.Click("#arrive")
	rider.See("#title", "Your driver is here")
	driver.Click("#start")
	rider.Open(in.URL)
	rider.See("#title", "On the way")
	require.Equal(t, details, rider.Text("#fare-note"))
	screenshots(rider, "rides-on-trip")
	driver.Click("#complete")
	for _, b := range []*servicetest.Tab{rider, driver} {
		b.See("#fare-note", "Paid · "+details)
	}
	rider.Open(in.URL)
	rider.See("#fare-note", "Paid · "+details)
	require.Equal(t, fare, rider.Text("#fare"))
	driver.Click("#next")
	driver.See("#title", "Waiting for a rider")
}

func TestRidersTabs(t *testing.T) {
	in := servicetest.Embedded(t).Start()
	first := servicetest.Browser(t)
	keepStill(t, first)
	first.Open(in.URL)
	first.Click("#guest button")
	token := first.Text("#token")
	first.Click("#account .primary")

	// More tabs than a browser has connections follow one trip, whatever else they had priced.
	pageQuote(first)
	other := first.Text("#fare-note")
	last := first
	for range 6 {
		last = first.NewTab()
		last.Do(chromedp.EmulateViewport(200, 200)) // which is quicker to draw
		keepStill(t, last)
		last.Open(in.URL)
		last.See("#title", "Where are you?")
	}
	in.As(token).Post(t, "/v1/trips", between(rafiqAt, gulshan)).Want(http.StatusCreated)
	for _, b := range []*servicetest.Tab{first, last} {
		b.See("#title", "Finding your driver")
		require.NotEqual(t, other, b.Text("#fare-note"))
	}
	require.Equal(t, first.Text("#fare-note"), last.Text("#fare-note"))

	first.Offline(true)
	first.See("#notice", "Updates have stopped")
	first.Click("#cancel")
	first.See("#problem", "did not answer")
	first.Offline(false)
	first.Gone("#notice")
	first.Click("#cancel")
	last.See("#title", "Ride cancelled")
	first.Gone("#problem")

	// Signing out ends every tab's session, and the token brings it back.
	first.Click("#open-account")
	first.Click("#account .danger")
	last.See("#signup", "Take a ride")
	first.Click("#welcome summary")
	first.Type("#signin input", token)
	first.Press(kb.Enter)
	last.See("#title", "Ride cancelled")
}
