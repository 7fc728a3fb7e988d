package lab

import (
	"errors"
	"os/exec"
	"path/filepath"

	"github.com/telltale-privacy/telltale/internal/hint"
)

// programs holds the paths of what the lab runs.
type programs struct {
	Tor, Gencert string
	Browser      string // empty for the built-in crawler
}

var browserNames = []string{"chromium", "chromium-browser", "chromium-headless-shell", "google-chrome", "chrome"}

func findPrograms(browser bool) (programs, error) {
	p := programs{Tor: lookPath("tor")}
	if p.Tor == "" {
		return p, errors.New("tor is not on PATH; install it with 'apt install tor', 'dnf install tor' or 'brew install tor' " +
			"(the lab needs the program only, not its service)")
	}
	if p.Gencert = lookPath("tor-gencert", filepath.Join(filepath.Dir(p.Tor), "tor-gencert")); p.Gencert == "" {
		return p, errors.New("tor-gencert is not on PATH; install your system's tor package, which has it")
	}
	if !browser {
		return p, nil
	}
	if p.Browser = lookPath(browserNames...); p.Browser == "" {
		return p, hint.Wrap(errors.New("chromium is not on PATH; install it with 'apt install chromium'"), hint.WithoutBrowser{})
	}
	return p, nil
}

// lookPath returns the path of the first of the programs that exists, or "".
func lookPath(names ...string) string {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}
