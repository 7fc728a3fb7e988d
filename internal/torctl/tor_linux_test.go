package torctl

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

func TestRealTor(t *testing.T) {
	if _, err := exec.LookPath("tor"); err != nil {
		t.Skip("tor is not on PATH")
	}
	for _, cookie := range []string{"0", "1"} {
		t.Run("CookieAuthentication "+cookie, func(t *testing.T) {
			dir := shortDir(t)
			socket, empty := filepath.Join(dir, "control"), filepath.Join(dir, "empty")
			check(t, os.WriteFile(empty, nil, 0o600))
			tor := exec.CommandContext(t.Context(), "tor", "--defaults-torrc", empty, "-f", empty, "--quiet",
				"--DisableNetwork", "1", "--SocksPort", "0", "--GeoIPFile", empty, "--GeoIPv6File", empty,
				"--DataDirectory", filepath.Join(dir, `it's "ünusual"`),
				"--ControlSocket", socket, "--CookieAuthentication", cookie)
			tor.SysProcAttr = &syscall.SysProcAttr{
				Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
				UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
				GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
			}
			if err := tor.Start(); err != nil {
				t.Skip("cannot give tor a network namespace: ", err)
			}
			t.Cleanup(func() { _ = tor.Wait() })

			events := make(chan string, 1)
			c := connect(t, socket, func(e Event) { events <- e.Name + ": " + string(e.Body) })
			if err := c.Subscribe(t.Context(), "GWF"); !errors.Is(err, ErrUnknownEvent) {
				t.Errorf("subscribing to GWF: got %v, want ErrUnknownEvent", err)
			}
			check(t, c.Subscribe(t.Context(), "CONF_CHANGED"))
			_, err := c.Command(t.Context(), "SETCONF ContactInfo=lab")
			check(t, err)
			if got, want := <-events, "CONF_CHANGED: ContactInfo=lab\nOK"; got != want {
				t.Errorf("got event %q, want %q", got, want)
			}
			config, err := c.Command(t.Context(), "GETINFO config-text")
			if !slices.Contains(config, "DisableNetwork 1") {
				t.Errorf("got configuration %q, %v", config, err)
			}
		})
	}
}
