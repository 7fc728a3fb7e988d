package lab

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"time"
)

// A browser is Chromium, started with an empty profile for each visit. It exits when the page has loaded.
type browser struct {
	program string
	dir     string // for its files
}

var browserFlags = []string{
	"--headless", "--dump-dom", "--no-first-run", "--disable-gpu", "--disable-extensions", "--password-store=basic", "--use-mock-keychain",
	// Nothing may go around the proxy. Without the first flag, loopback sites silently do.
	"--proxy-bypass-list=<-loopback>",
	"--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
	"--disable-quic",
	"--webrtc-ip-handling-policy=disable_non_proxied_udp",
	"--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
	// No traffic of its own.
	"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-breakpad", "--no-pings",
	"--disable-features=MediaRouter,OptimizationHints,Translate,WebRtcHideLocalIpsWithMdns",
}

func (b browser) load(ctx context.Context, socks string, page *url.URL) error {
	home, err := os.MkdirTemp(b.dir, "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	args := append([]string{"--proxy-server=socks5://" + socks, "--user-data-dir=" + home}, browserFlags...)
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium refuses to run as root with it
	}
	chromium := exec.CommandContext(ctx, b.program, append(args, page.String())...)
	// It makes a socket in TMPDIR, whose path must be short.
	chromium.Dir = home
	chromium.Env = append(os.Environ(), "HOME="+home, "XDG_CONFIG_HOME="+home, "XDG_CACHE_HOME="+home, "TMPDIR=.")
	// Its helper processes hold this pipe open, so Run also waits for them.
	var complaints bytes.Buffer
	chromium.Stderr, chromium.WaitDelay = &complaints, 5*time.Second
	if err := chromium.Run(); err != nil {
		return fmt.Errorf("%s failed (%w): %s", b.program, err, lastWords(complaints.Bytes()))
	}
	return nil
}
