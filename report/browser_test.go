package report_test

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/telltale-privacy/telltale/report"
)

// openPage shows a page in headless Chromium, and returns its tab and a count of the requests that it made.
func openPage(t *testing.T, page []byte) (context.Context, *atomic.Int32) {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("install chromium to test reports in a browser")
	}
	requests := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		if _, err := w.Write(page); err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(server.Close)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	browser, quit := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(quit)
	tab, closeTab := chromedp.NewContext(browser)
	t.Cleanup(closeTab)
	if err := chromedp.Do(tab, chromedp.Navigate(server.URL)); err != nil {
		t.Fatal(err)
	}
	return tab, requests
}

// helpers are available to each check of the page.
const helpers = `
const all = (selector) => [...document.querySelectorAll(selector)];
const box = (element) => element.getBoundingClientRect();
const shown = (selector) => all(selector).filter((e) => e.checkVisibility());
const light = (color) => color.match(/\d+/g).slice(0, 3).map((c) => (c / 255) ** 2.2)
	.reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
const page = () => light(getComputedStyle(document.body).backgroundColor);
const contrast = (color) => Math.max(light(color) / page(), page() / light(color));
const apart = (a, b) => a.right <= b.left + 1 || b.right <= a.left + 1 || a.bottom <= b.top + 1 || b.bottom <= a.top + 1;
true`

func check(tab context.Context, t *testing.T, checks map[string]string) {
	t.Helper()
	for claim, expression := range checks {
		if holds, err := chromedp.Run(tab, chromedp.Evaluate[bool](expression)); err != nil || !holds {
			t.Errorf("not true that %s (error: %v)", claim, err)
		}
	}
}

func emulate(tab context.Context, t *testing.T, width int64, media, scheme string) {
	t.Helper()
	err := chromedp.Do(tab, chromedp.EmulateViewport(width, 740), chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Media: media, Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		return err
	}))
	if err != nil {
		t.Fatal(err)
	}
}

func TestPageInBrowser(t *testing.T) {
	var page bytes.Buffer
	r := sample(300)
	r.Tables = append(r.Tables, wideTable())
	if err := report.HTML(&page, r, "v1"); err != nil {
		t.Fatal(err)
	}
	tab, requests := openPage(t, page.Bytes())
	check(tab, t, map[string]string{"the helpers load": helpers})

	for _, view := range []struct {
		name, media, scheme string
		width               int64
		expect              string
	}{
		{"phone", "screen", "light", 360, `page() > 0.9 && shown(".long tbody tr").length == 300`},
		{"dark desktop", "screen", "dark", 1280, `page() < 0.1 && box(all(".long")[0]).height < innerHeight`},
		{"print", "print", "dark", 720, `page() > 0.9 && shown(".long tbody tr").length == 100 && shown(".on-paper").length == 1`},
	} {
		t.Run(view.name, func(t *testing.T) {
			emulate(tab, t, view.width, view.media, view.scheme)
			check(tab, t, map[string]string{
				"the view has its own look":       view.expect,
				"nothing scrolls sideways":        `document.documentElement.scrollWidth <= innerWidth`,
				"only a phone scrolls a table":    `innerWidth < 500 || all(".table").every((e) => e.scrollWidth <= e.clientWidth + 1)`,
				"finding and advice come first":   `all("h1")[0].textContent.includes("91 of 100") && box(all(".advice")[0]).bottom < 370`,
				"text has contrast":               `shown("h1, p, td, small, th, dt").every((e) => contrast(getComputedStyle(e).color) >= 4.5)`,
				"labels have contrast":            `all("svg text").every((e) => contrast(getComputedStyle(e).fill) >= 4.5)`,
				"labels are large enough to read": `all("svg text").length > 40 && all("svg text").every((e) => box(e).height >= 10)`,
				"labels stay within figures": `all("svg text").every((e) =>
					box(e).left >= box(e.parentNode).left - 1 && box(e).right <= box(e.parentNode).right + 1)`,
				"labels do not overlap": `all("svg text").every((a, i, list) => list.slice(i + 1).every((b) => apart(box(a), box(b))))`,
			})
		})
	}

	emulate(tab, t, 1280, "screen", "light")
	check(tab, t, map[string]string{
		"a name stays text": `document.title == "Telltale: traces audit" && document.scripts.length == 1 &&
			all("td").some((e) => e.textContent.startsWith("=1+1<script>"))`,
		"commands are set as code": `all(".advice code").map((e) => e.textContent).join() == "telltale traces defend,--passes 500 --json"`,
		"nothing is fetched":       `performance.getEntriesByType("resource").length == 0 && all("[src], [href]:not([href^=data])").length == 0`,
		"a table sorts by value and can be searched": `all("th button")[2].click(); all("th button")[2].click();
			const first = all(".long td")[0].textContent, search = all("input")[0];
			search.value = "SITE12."; search.dispatchEvent(new Event("input"));
			first == "site299.example" && shown(".long tbody tr").length == 1`,
	})
	if n := requests.Load(); n != 1 {
		t.Errorf("the browser made %d requests, want one for the page", n)
	}
}
