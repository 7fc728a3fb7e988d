package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/telltale-privacy/telltale/internal/prose"
)

var fingerprintLine = regexp.MustCompile(`(?m)^\w+ ([0-9A-F]{40})\s*$`)

// makeKeys makes the nodes' folders, the relays' identities and the authority's certificate.
func (n *network) makeKeys(ctx context.Context) error {
	for of := range nodes {
		err := errors.Join(
			os.MkdirAll(n.path(of, "keys"), 0o700),
			os.WriteFile(n.path(of, "empty"), nil, 0o600),
			os.WriteFile(n.path(of, "torrc"), nil, 0o600),
			os.WriteFile(n.path(of, "resolv.conf"), []byte("nameserver 127.0.0.1\n"), 0o600),
		)
		if err != nil {
			return err
		}
	}
	var group errgroup.Group
	group.Go(func() (err error) {
		gencert := exec.CommandContext(ctx, n.Programs.Gencert,
			"--create-identity-key", "-m", "12", "-a", n.directory, "--passphrase-fd", "0",
			"-i", "authority_identity_key", "-s", "authority_signing_key", "-c", "authority_certificate")
		gencert.Dir, gencert.Stdin = n.path(middleNode, "keys"), strings.NewReader("\n")
		n.voter, err = fingerprintFrom(gencert, filepath.Join(gencert.Dir, "authority_certificate"))
		return err
	})
	for relay := entryNode; relay < nodes; relay++ {
		group.Go(func() (err error) {
			keygen := n.torCommand(ctx, relay, "--hush", "--list-fingerprint", "--DisableNetwork", "1",
				"--Nickname", relay.String(), "--ORPort", n.relay[relay], "--PublishServerDescriptor", "0")
			n.fingerprint[relay], err = fingerprintFrom(keygen, n.path(relay, "fingerprint"))
			return err
		})
	}
	return group.Wait()
}

// fingerprintFrom runs a command, and returns the fingerprint in the file that it writes.
func fingerprintFrom(cmd *exec.Cmd, file string) (string, error) {
	output, err := cmd.CombinedOutput()
	text, _ := os.ReadFile(file)
	match := fingerprintLine.FindSubmatch(text)
	if err != nil || match == nil {
		return "", fmt.Errorf("%s made no keys (%s): %s", cmd.Path, cmd.ProcessState, prose.LastLines(output))
	}
	return string(match[1]), nil
}

// torCommand returns a tor that reads none of the system's configuration.
func (n *network) torCommand(ctx context.Context, of node, args ...string) *exec.Cmd {
	empty := n.path(of, "empty")
	return exec.CommandContext(ctx, n.Programs.Tor, append([]string{
		"--defaults-torrc", empty, "-f", n.path(of, "torrc"), "--DataDirectory", n.path(of),
		"--GeoIPFile", empty, "--GeoIPv6File", empty, "--ServerDNSResolvConfFile", n.path(of, "resolv.conf"),
	}, args...)...)
}

// startTor starts a node, which is killed when ctx ends. If it stops before that, the run fails.
func (n *network) startTor(ctx context.Context, of node) error {
	if err := os.WriteFile(n.path(of, "torrc"), []byte(n.torrc(of)), 0o600); err != nil {
		return err
	}
	log, err := os.Create(n.path(of, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	tor := n.torCommand(ctx, of, "--hush", "--PidFile", n.path(of, "pid"), "--__OwningControllerProcess", strconv.Itoa(os.Getpid()))
	tor.Stdout, tor.Stderr = log, log
	if err := tor.Start(); err != nil {
		return err
	}
	n.processes.Go(func() {
		_ = tor.Wait()
		reason := tor.ProcessState.String()
		if tor.ProcessState.ExitCode() > 0 {
			output, _ := os.ReadFile(log.Name())
			reason += ": " + prose.LastLines(output)
		}
		n.fail(fmt.Errorf("the lab's %s tor stopped (%s); run the lab again", of, reason))
	})
	return nil
}
