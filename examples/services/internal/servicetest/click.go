package servicetest

import (
	"context"
	"fmt"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// aimScript scrolls to an element and returns its middle. The page may move before the mouse
// gets there, as when a notice appears. So it sets window.missedClick until a click reaches
// what is at that point now, and keeps a click that lands elsewhere from the page.
const aimScript = `(selector => {
	const wanted = document.querySelector(selector);
	wanted.scrollIntoView({block: "center", behavior: "instant"});
	const box = wanted.getBoundingClientRect();
	const at = [box.x + box.width / 2, box.y + box.height / 2];
	const under = document.elementFromPoint(...at);
	window.missedClick = true;
	window.onlyClick?.abort();
	window.onlyClick = new AbortController();
	addEventListener("click", (event) => {
		window.missedClick = event.target !== under && !event.target.closest(selector);
		if (!missedClick) return;
		event.preventDefault();
		event.stopImmediatePropagation();
	}, {capture: true, once: true, signal: onlyClick.signal});
	return at;
})(%s)`

// Click clicks the middle of an element with the mouse, once it is shown and enabled.
// If the element moves from under the mouse, it aims again.
func (b *Tab) Click(selector string) {
	b.t.Helper()
	for end := time.Now().Add(pageWait); ; {
		b.Wait(fmt.Sprintf("%[1]s?.checkVisibility() && !%[1]s.disabled", element(selector)))
		at := Eval[[2]float64](b, fmt.Sprintf(aimScript, literal(selector)))
		b.Do(chromedp.MouseClickXY(at[0], at[1]))
		if !b.missedClick() {
			return
		}
		require.True(b.t, time.Now().Before(end), "no click reaches %s", selector)
	}
}

func (b *Tab) missedClick() bool {
	ctx, cancel := context.WithTimeout(b.ctx, pageWait)
	defer cancel()
	missed, _ := chromedp.Run(ctx, chromedp.Evaluate[bool]("window.missedClick === true")) // it fails if the click left the page
	return missed
}
