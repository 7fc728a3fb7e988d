package pageload

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"

	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/telltale-privacy/telltale/internal/prose"
)

// A Browser is a running Chromium. Each visit gets a private window, with no cache or connection from before.
type Browser struct {
	running context.Context
	Stop    func()
}

// StartBrowser starts a Chromium that keeps its files under dir, and can reach nothing but the SOCKS proxy.
func StartBrowser(ctx context.Context, program, dir, socks string) (*Browser, error) {
	home, err := filepath.Abs(filepath.Join(dir, "browser"))
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(home, 0o700); err != nil {
		return nil, err
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], // these turn its background networking off
		chromedp.ExecPath(program),
		chromedp.DisableGPU,
		chromedp.WindowSize(1400, 900),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-features", "MediaRouter,OptimizationHints,Translate,WebRtcHideLocalIpsWithMdns"),

		chromedp.ProxyServer("socks5://"+socks),
		chromedp.Flag("proxy-bypass-list", "<-loopback>"), // or else loopback sites silently skip the proxy
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("webrtc-ip-handling-policy", "disable_non_proxied_udp"),
		chromedp.Flag("force-webrtc-ip-handling-policy", "disable_non_proxied_udp"),

		chromedp.UserDataDir(home),
		chromedp.Env("HOME="+home, "XDG_CONFIG_HOME="+home, "XDG_CACHE_HOME="+home, "TMPDIR=."),
		chromedp.ModifyCmdFunc(func(cmd *exec.Cmd) { cmd.Dir = home }), // the path of its socket in TMPDIR must be short
	)
	// Chromium outlives ctx until Stop, so that it can close its own helper processes and files.
	process, kill := chromedp.NewExecAllocator(context.WithoutCancel(ctx), options...)
	running, _ := chromedp.NewContext(process)
	abort := context.AfterFunc(ctx, kill)
	defer abort()
	if err := chromedp.Do(running); err != nil {
		kill()
		return nil, fmt.Errorf("cannot start %s: %s", program, prose.LastLines([]byte(err.Error())))
	}
	return &Browser{running, func() {
		_ = chromedp.Cancel(running)
		kill()
	}}, nil
}

// Load is a [Loader]. It ends with the page's load event.
func (b *Browser) Load(ctx context.Context, page *url.URL, connect func() error) error {
	visit, abort := context.WithCancel(b.running)
	defer abort()
	defer context.AfterFunc(ctx, abort)()
	window, closeWindow := chromedp.NewContext(visit, chromedp.WithNewBrowserContext())
	defer closeWindow()
	if err := chromedp.Do(window); err != nil {
		return fmt.Errorf("the browser opens no window: %w", err)
	}
	dialogs := chromedp.Events(window, cdppage.JavascriptDialogOpening)
	go func() {
		for _, err := range dialogs { // an open one would hold up the page forever
			if err != nil {
				return
			}
			_, _ = chromedp.Call(window, cdppage.HandleJavaScriptDialog, cdppage.HandleJavaScriptDialogParams{Accept: true})
		}
	}()
	if err := connect(); err != nil {
		return err
	}
	return chromedp.Do(window, chromedp.Navigate(page.String()))
}
