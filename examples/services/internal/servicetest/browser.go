package servicetest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// pageWait is how long a [Tab] waits for one step.
const pageWait = 30 * time.Second

// A Tab is a page in Chromium. Its methods take CSS selectors, wait for what they
// need, and stop the test if it does not come.
type Tab struct {
	t   *testing.T
	ctx context.Context
}

// Browser starts a headless Chromium with an empty profile, at desktop size. The
// program is GATHUNI_CHROMIUM, or else chromium on the PATH. The test fails on a
// console error, an uncaught exception or a request that leaves loopback. An HTTP
// error status is no failure, since tests provoke refusals, unless it is an asset's.
func Browser(t *testing.T) *Tab {
	t.Helper()
	program, err := exec.LookPath(cmp.Or(os.Getenv("GATHUNI_CHROMIUM"), "chromium"))
	if err != nil {
		servers.Unavailable(t, fmt.Sprintf("install chromium or set GATHUNI_CHROMIUM (%v)", err))
	}
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program),
		chromedp.Flag("no-sandbox", os.Getuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE ::1, EXCLUDE localhost"),
	}
	for flag := range strings.FieldsSeq(`headless disable-gpu disable-quic no-first-run no-proxy-server hide-scrollbars
		disable-background-networking disable-component-update disable-sync disable-dev-shm-usage`) {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	return openTab(ctx, t)
}

// NewTab opens another tab, which shares this one's storage and connections.
func (b *Tab) NewTab() *Tab {
	b.t.Helper()
	return openTab(b.ctx, b.t)
}

func openTab(ctx context.Context, t *testing.T) *Tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)

	tab := &Tab{t: t, ctx: ctx}
	require.NoError(t, chromedp.Listen(ctx, tab.watch), "start Chromium")
	_, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	require.NoError(t, err)
	tab.Desktop()
	return tab
}

func (b *Tab) watch(event any) {
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		b.t.Errorf("the page threw: %v", &chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails})
	case *runtime.EventConsoleAPICalled:
		if e.Type == "error" || e.Type == "assert" {
			args, _ := json.Marshal(e.Args)
			b.t.Errorf("the page logged an error: %s", args)
		}
	case *log.EventEntryAdded:
		if e.Entry.Level == log.EntryLevelError && (e.Entry.Source != "network" || strings.Contains(e.Entry.URL, "/assets/")) {
			b.t.Errorf("the browser logged an error: %s %s", e.Entry.Text, e.Entry.URL)
		}
	case *network.EventRequestWillBeSent:
		if !local(e.Request.URL) {
			b.t.Errorf("the page asked for %s, which is not on loopback", e.Request.URL)
		}
	}
}

func local(rawURL string) bool {
	if strings.HasPrefix(rawURL, "data:") || strings.HasPrefix(rawURL, "blob:") {
		return true
	}
	u, err := url.Parse(rawURL)
	if err != nil {
		return false
	}
	addr, _ := netip.ParseAddr(u.Hostname())
	return addr.IsLoopback() || u.Hostname() == "localhost"
}

// Context is for chromedp calls that a Tab has no method for.
func (b *Tab) Context() context.Context { return b.ctx }

// Do runs chromedp actions, such as a drag or the choice of a file.
func (b *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	act(b, chromedp.Steps(steps...))
}

func act[T any](b *Tab, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, pageWait)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	require.NoError(b.t, err)
	return result
}

// Eval returns the value of a JavaScript expression, or of the promise that it gives.
func Eval[T any](b *Tab, expression string) T {
	b.t.Helper()
	return act(b, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Open loads a loopback URL.
func (b *Tab) Open(rawURL string) {
	b.t.Helper()
	require.True(b.t, local(rawURL), "%s is not on loopback", rawURL)
	b.Do(chromedp.Navigate(rawURL))
}

// Wait waits until a JavaScript expression is truthy, across navigations too.
func (b *Tab) Wait(expression string) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, pageWait)
	defer cancel()
	for {
		ok, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		if ok {
			return
		}
		if ctx.Err() != nil {
			b.t.Fatalf("never true: %s (%v)\nThe page says:\n%s", expression, err, Eval[string](b, "document.body.innerText"))
		}
		time.Sleep(25 * time.Millisecond)
	}
}

// literal writes a string as JavaScript.
func literal(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

func element(selector string) string { return "document.querySelector(" + literal(selector) + ")" }

// See waits until an element is shown and its text contains text.
func (b *Tab) See(selector, text string) {
	b.t.Helper()
	b.Wait(fmt.Sprintf("%[1]s?.checkVisibility() && %[1]s.textContent.includes(%s)", element(selector), literal(text)))
}

// Gone waits until an element is hidden or absent.
func (b *Tab) Gone(selector string) {
	b.t.Helper()
	b.Wait("!" + element(selector) + "?.checkVisibility()")
}

// Text returns the text of an element, once it is shown.
func (b *Tab) Text(selector string) string {
	b.t.Helper()
	b.See(selector, "")
	return Eval[string](b, element(selector)+".textContent")
}

// Count returns how many elements match now.
func (b *Tab) Count(selector string) int {
	b.t.Helper()
	return Eval[int](b, "document.querySelectorAll("+literal(selector)+").length")
}

// Type replaces the text of a field, and leaves the focus there.
func (b *Tab) Type(selector, text string) {
	b.t.Helper()
	b.See(selector, "")
	Eval[chromedp.Void](b, fmt.Sprintf("%[1]s.focus(); %[1]s.select()", element(selector)))
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
	require.NoError(b.t, err)
}

// Choose sets the value of a field that is not typed in, such as a select or a date.
func (b *Tab) Choose(selector, value string) {
	b.t.Helper()
	b.See(selector, "")
	Eval[chromedp.Void](b, fmt.Sprintf(`%[1]s.value = %s;
		for (const type of ["input", "change"]) %[1]s.dispatchEvent(new Event(type, {bubbles: true}))`, element(selector), literal(value)))
}

// Press sends keys, such as kb.Enter, to the element that has the focus.
func (b *Tab) Press(keys string) {
	b.t.Helper()
	b.Do(chromedp.KeyEvent(keys))
}

// Clipboard returns what the page has copied.
func (b *Tab) Clipboard() string {
	b.t.Helper()
	_, err := chromedp.CallBrowser(b.ctx, browser.SetPermission, browser.SetPermissionParams{
		Permission: &browser.PermissionDescriptor{Name: "clipboard-read"}, Setting: browser.PermissionSettingGranted,
	})
	require.NoError(b.t, err)
	return Eval[string](b, "navigator.clipboard.readText()")
}

// Download clicks an element and returns the file that the browser saves as name.
func (b *Tab) Download(selector, name string) (content []byte) {
	b.t.Helper()
	dir := b.t.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir,
	})
	require.NoError(b.t, err)
	b.Click(selector)
	require.Eventually(b.t, func() bool {
		content, _ = os.ReadFile(filepath.Join(dir, name))
		return len(content) > 0
	}, pageWait, 25*time.Millisecond, "no download of %s", name)
	return content
}

// Desktop makes the window 1280 by 800.
func (b *Tab) Desktop() {
	b.t.Helper()
	b.Do(chromedp.EmulateViewport(1280, 800))
}

// Phone makes the window a small phone's, 360 by 740.
func (b *Tab) Phone() {
	b.t.Helper()
	b.Do(chromedp.EmulateViewport(360, 740, chromedp.EmulateMobile, chromedp.EmulateScale(1.5)))
}

// Scheme makes the user prefer "light" or "dark".
func (b *Tab) Scheme(scheme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	require.NoError(b.t, err)
}

// Fits fails the test if the page or an open dialog scrolls sideways.
func (b *Tab) Fits() {
	b.t.Helper()
	spill := Eval[int](b, `Math.max(...[...document.querySelectorAll("html, dialog[open]")].map(e => e.scrollWidth - e.clientWidth))`)
	require.Zero(b.t, spill, "pixels of sideways scroll")
}

// Screenshot saves the whole page as name.png in the folder GATHUNI_SCREENSHOTS, if that is set.
func (b *Tab) Screenshot(name string) {
	b.t.Helper()
	if dir := os.Getenv("GATHUNI_SCREENSHOTS"); dir != "" {
		require.NoError(b.t, os.MkdirAll(dir, 0o750))
		require.NoError(b.t, os.WriteFile(filepath.Join(dir, name+".png"), act(b, chromedp.FullScreenshot(100)), 0o600))
	}
}
