// Package playgroundtest drives examples/playground in Chromium. It is in this module so
// that the browser's libraries stay out of the root one.
package playgroundtest

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/playground/scene"
	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// start builds and starts the playground, and returns the address that it prints.
func start(t *testing.T) (home string, stop func()) {
	binary := filepath.Join(t.TempDir(), "playground.exe")
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", binary, ".")
	build.Dir, build.Stderr = "../../playground", os.Stderr
	require.NoError(t, build.Run())

	server := exec.CommandContext(t.Context(), binary, "-addr", "127.0.0.1:0")
	servers.Detach(server)
	server.Stderr = os.Stderr
	output, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	stop = func() {
		_ = server.Process.Kill() // it may have been stopped before
		_ = server.Wait()
	}
	t.Cleanup(stop)
	line, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	return strings.TrimSpace(strings.TrimPrefix(line, "playground listening on ")), stop
}

type page struct {
	*servicetest.Tab
	t *testing.T
}

func (p page) settle() { p.Wait(`document.querySelector("main[aria-busy=false] #stage > *")`) }

func (p page) press(selector string) {
	p.Click(selector)
	p.settle()
}

func (p page) open(name string) {
	p.Click(fmt.Sprintf(`nav [href="#%s"]`, name))
	p.See("#scene-"+name, "")
	p.settle()
}

// steps presses Step n times, without waiting for the frames in between.
func (p page) steps(n int) {
	servicetest.Eval[chromedp.Void](p.Tab, fmt.Sprintf(`for (let i = 0; i < %d; i++) document.querySelector("#step").click()`, n))
	p.settle()
}

func (p page) finish() {
	p.steps(40)
	p.See("#step[aria-disabled=true]", "")
}

func (p page) focus(selector string) {
	servicetest.Eval[chromedp.Void](p.Tab, fmt.Sprintf(`document.querySelector(%q).focus()`, selector))
}

// middle scrolls to an element, and returns its centre.
func (p page) middle(selector string) [2]float64 {
	return servicetest.Eval[[2]float64](p.Tab, fmt.Sprintf(`(e => {
		document.getAnimations().forEach(a => a.finish());
		e.scrollIntoView({block: "center"});
		const box = e.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(document.querySelector(%q))`, selector))
}

// swipe moves an element to the right with a finger.
func (p page) swipe(selector string, dx float64) {
	at := p.middle(selector)
	for _, event := range []input.DispatchTouchEventParams{
		{Type: "touchStart", TouchPoints: []*input.TouchPoint{{X: at[0], Y: at[1]}}},
		{Type: "touchMove", TouchPoints: []*input.TouchPoint{{X: at[0] + dx/2, Y: at[1]}}},
		{Type: "touchMove", TouchPoints: []*input.TouchPoint{{X: at[0] + dx, Y: at[1]}}},
		{Type: "touchEnd", TouchPoints: []*input.TouchPoint{}},
	} {
		_, err := chromedp.Call(p.Context(), input.DispatchTouchEvent, event)
		require.NoError(p.t, err)
	}
}

// drag moves an element with the mouse by so many pixels.
func (p page) drag(selector string, dx, dy float64) {
	at := p.middle(selector)
	p.Do(
		chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, at[0], at[1], chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at[0]+dx, at[1]+dy, chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, at[0]+dx, at[1]+dy, chromedp.ButtonLeft),
	)
	p.settle()
}

// look checks that the page fits the window, and may save a picture of it.
func (p page) look(name string) {
	servicetest.Eval[chromedp.Void](p.Tab, `dispatchEvent(new Event("resize")); document.getAnimations().forEach(a => a.finish())`)
	p.Fits()
	p.Screenshot("playground-" + name)
}

// TestPage is one student's visit, each step building on the last.
func TestPage(t *testing.T) {
	p := page{servicetest.Browser(t), t}
	home, stop := start(t)

	p.Open(home)
	p.See("#encoded", "4c92")
	p.Type("[name=number]", "56801470151")
	p.See("#encoded", "1005ban")
	p.See("#code", "base62.Encode(n)")
	p.Type("[name=number]", "-1")
	p.See(".number small", "from 0 to 3,521,614,606,207")
	p.Type("[name=number]", "1000000")
	p.finish()
	assert.Zero(t, p.Count(".repeat"))
	p.press("[name=alone]")
	p.See("#narration", "was given out before")
	p.press("[name=alone]")

	p.open("geohash")
	p.See("#narration", "including the nearest, 297 m away")
	p.drag("#rider", 60, 0)
	p.See("#narration", "wh0r37")
	p.focus("#rider")
	p.Press(strings.Repeat(kb.ArrowLeft, 6))
	p.See("#narration", "wh0r35")
	p.press("#cells1")
	p.See("#narration", "finds everyone")
	p.drag("#radius", 110, 110)
	p.See("#narration", "It misses")
	p.press("#reset")
	p.steps(4)

	p.open("quadtree")
	p.steps(5)
	p.See("#narration", "11 splits")
	assert.Equal(t, 4, p.Count(".leaf"))
	p.press(".map > svg")
	p.See("#narration", "Cars on the road: 6")
	p.focus("#car5")
	p.Press(kb.Delete)
	p.See("#narration", "leaves the road")
	p.steps(1)
	assert.Equal(t, 7, p.Count(".leaf"))
	p.drag("#car0", 0, -200)
	p.focus("#car0")
	p.Press(kb.Enter + strings.Repeat(kb.ArrowUp, 12) + kb.Enter + strings.Repeat(kb.ArrowUp, 28))
	p.settle()
	assert.Equal(t, 4, p.Count(".leaf"), "the cells merge")
	p.press("#reset")
	p.steps(4)
	p.Choose("[name=capacity]", "2")
	p.settle()
	for _, car := range []string{"#car0", "#car1", "#car2"} {
		p.drag(car, 600, -400) // past the corner
	}
	assert.Equal(t, 1+3*22, p.Count(".leaf"), "cars on one spot split the map down to the last level")
	p.Choose("[name=capacity]", "4")
	p.press("#reset")
	p.finish()
	assert.Less(t, p.Count(".leaf.read"), p.Count(".leaf")/2)
	assert.Equal(t, 3, p.Count(".car.hit"))

	p.open("feed")
	p.steps(4)
	p.See(".push .job", "Taosif")
	assert.Equal(t, []int{3, 0}, []int{p.Count("#byOffset .misplaced"), p.Count("#byCursor .misplaced")})
	p.steps(2)

	p.open("counters")
	p.finish()
	p.See("#narration", "exactly 18")
	p.press("#flush1")
	p.See("#narration", "counted twice: 4")
	p.press("#flush0")
	p.press("#reset")
	p.steps(5)

	p.open("limits")
	p.press("#play")
	p.Wait(`document.querySelectorAll(".progress .taken").length > 1`)
	p.press("#play")
	p.finish()
	p.See(".fixed-window .peak", "9")
	assert.Equal(t, 1, p.Count(".peak.bad"))
	p.press("[name=alone]")
	assert.Equal(t, 3, p.Count(".peak.bad"))
	p.look("limits-alone")
	p.press("[name=alone]")

	p.open("trips")
	p.focus("#step")
	p.Press(strings.Repeat(kb.Enter, 7))
	p.See("#narration", "cannot accept")
	p.See(".state[aria-current]", "CANCELLED")
	p.press("[name=unchecked]")
	p.See(".illegal", "accept")
	p.press("#back")
	p.See("#narration", "is now told")
	p.press("[name=unchecked]")
	p.finish()

	// Each scene has kept its place. Look at them on a phone, in both languages.
	sizes := map[string]func(){"phone": p.Phone}
	if os.Getenv("GATHUNI_SCREENSHOTS") != "" {
		sizes["desktop"] = p.Desktop
	}
	for _, language := range []string{"en", "bn"} {
		p.Wait(fmt.Sprintf("document.documentElement.lang == %q", language))
		for size, resize := range sizes {
			resize()
			for _, name := range []string{"keys", "geohash", "quadtree", "feed", "counters", "limits", "trips"} {
				p.open(name)
				p.look(name + "-" + language + "-" + size)
			}
		}
		p.Click("#language")
	}

	p.Phone()
	p.open("geohash")
	p.press("#reset")
	p.swipe("#rider", 60)
	p.See("#narration", "wh0r37")

	p.Scheme("dark")
	p.Desktop()
	p.Open(home + "/?lang=bn#counters")
	p.See("#position", "০ /")
	p.steps(4)
	p.look("dark")
	stop()
	p.press("#step")
	p.See("#narration", "go run ./examples/playground")
	p.Click("#language")
	p.See("#narration", "The playground is not answering")
}

func TestTheLastMoveThatASceneHoldsCanStillBeDragged(t *testing.T) {
	p := page{servicetest.Browser(t), t}
	home, _ := start(t)
	p.Open(home + "/#geohash")
	p.settle()
	at := p.middle("#rider")
	for left := scene.MaxActions - 1; left > 0; left -= 50 { // so that no one wait is long
		servicetest.Eval[chromedp.Void](p.Tab, fmt.Sprintf(`for (let i = 0; i < %d; i++)
			document.querySelector(".map > svg").dispatchEvent(new MouseEvent("click", {clientX: %f, clientY: %f}))`,
			min(left, 50), at[0], at[1]))
		p.settle()
	}

	p.drag("#rider", 60, 0)
	p.See("#narration", "wh0r37")
	p.drag("#rider", -60, 0)
	p.See("#narration", "wh0r35")
	p.drag("#radius", -20, -20)
	p.See("#narration", "all the moves that it can hold")
}
