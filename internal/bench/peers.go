package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// peerSize is the size of the log on which the linkage peer is compared.
const peerSize = "peer"

// peers are the same work in PyTorch, ONNX Runtime, DuckDB and SciPy.
type peers struct{ dir, python, log string }

func (p peers) command(ctx context.Context, script string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p.python, append([]string{filepath.Join(p.dir, script)}, args...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "OPENBLAS_") }) // they slow NumPy
	return cmd
}

// An extractorMatch sets a case against the fastest of the peer's settings that begin with rival.
type extractorMatch struct {
	benchCase
	size, rival string
}

func extractorMatches() []extractorMatch {
	const (
		embed = "traces embed IN --view direction --device DEVICE --out OUT/vectors.npy"
		train = "traces train IN --view direction --device DEVICE --passes 20000 --out OUT/model --json"
	)
	const float32Rival = "embed onnxruntime f32"
	return []extractorMatch{
		{benchCase{name: "peers/embed", input: traces, command: embed}, realSize, "embed"},
		{benchCase{name: "peers/embed-full", input: "full.npz", command: embed}, "large", "embed"},
		{benchCase{name: "peers/embed-avx2", input: traces, command: embed, env: "TELLTALE_CPU=avx2-int16"}, realSize, float32Rival},
		{benchCase{name: "peers/embed-avx2-f32", input: traces, command: embed, env: "TELLTALE_CPU=avx2"}, realSize, float32Rival},
		{benchCase{name: "peers/train", input: training, command: train, items: "passes"}, realSize, "train"},
	}
}

func linkageMatch() benchCase {
	return benchCase{name: "peers/logs-audit", input: hostLog, command: "logs audit IN --linker paper --transform tfn --json"}
}

func peerCases() []benchCase {
	var all []benchCase
	for _, match := range extractorMatches() {
		all = append(all, match.benchCase)
	}
	return append(all, linkageMatch())
}

// comparePeers times the peers in the same run, and ends with how many times as fast Telltale is.
func (b *bench) comparePeers(ctx context.Context) error {
	if !slices.ContainsFunc(peerCases(), b.wants) {
		return nil
	}
	if b.peers.dir == "" {
		fmt.Println("\nThe peers were not run: name their folder with -peers.")
		return nil
	}
	ratios, errExtractor := b.compareExtractor(ctx)
	ratio, errLinkage := b.compareLinkage(ctx)
	fmt.Print("\n", ratios, ratio)
	return errors.Join(errExtractor, errLinkage)
}

func (b *bench) compareExtractor(ctx context.Context) (ratios string, err error) {
	matches := slices.DeleteFunc(extractorMatches(), func(m extractorMatch) bool {
		return !b.wants(m.benchCase) || m.env != "" && b.device != "cpu" // those with an env choose the processor's kernels
	})
	if len(matches) == 0 {
		return "", nil
	}
	peer, err := measure(b.peers.command(ctx, "extractor_peer.py", b.device))
	if err != nil {
		return "", fmt.Errorf("extractor_peer.py: %w", err)
	}
	for _, match := range matches {
		size := match.size
		if !b.has(match.benchCase, size) {
			size = "large"
		}
		m, err := b.time(ctx, match.benchCase, size)
		if err != nil {
			return ratios, err
		}
		setting, rate := fastest(string(peer.stdout), match.rival)
		if rate == 0 {
			return ratios, fmt.Errorf("extractor_peer.py gave no rate for %q", match.rival)
		}
		ratios += fmt.Sprintf("%-20s %5.2f times as fast: %.0f a second (%s input) against %.0f for %s\n",
			match.name, m.rate()/rate, m.rate(), size, rate, setting)
	}
	return ratios, nil
}

// fastest returns the best of the settings in the extractor peer's output that begin with prefix.
func fastest(output, prefix string) (setting string, rate float64) {
	for _, match := range regexp.MustCompile(`(?m)^(`+prefix+`.*): (\d+) traces/s`).FindAllStringSubmatch(output, -1) {
		if r, _ := strconv.ParseFloat(match[2], 64); r > rate {
			setting, rate = match[1], r
		}
	}
	return setting, rate
}

func (b *bench) compareLinkage(ctx context.Context) (ratio string, err error) {
	match := linkageMatch()
	if !b.wants(match) {
		return "", nil
	}
	if b.peers.log == "" {
		b.peers.log = filepath.Join(b.dir, "peer-log.csv")
		if err := os.MkdirAll(b.dir, 0o700); err != nil {
			return "", err
		}
		if _, err := measure(b.peers.command(ctx, "large_log.py", b.peers.log, "2000", "7", "1500")); err != nil {
			return "", fmt.Errorf("large_log.py: %w", err)
		}
	}
	m, err := b.time(ctx, match, peerSize)
	if err != nil {
		return "", err
	}
	peer, err := b.median(func() (measurement, error) {
		return measure(b.peers.command(ctx, "linkage_peer.py", "--sparse", b.peers.log, "tfn"))
	})
	if err != nil {
		return "", fmt.Errorf("linkage_peer.py: %w", err)
	}
	peer.items = m.items
	peer.print("linkage_peer.py --sparse", peerSize, 0)
	if err := sameCounts(m, peer); err != nil {
		return "", err
	}
	return fmt.Sprintf("%-20s %5.2f times as fast: %.2f s against %.2f s, with the same six counts\n",
		match.name, m.rate()/peer.rate(), m.wall.Seconds(), peer.wall.Seconds()), nil
}

func sameCounts(ours, peer measurement) error {
	var theirs struct{ TFN struct{ Cases []float64 } }
	if err := json.Unmarshal(peer.stdout, &theirs); err != nil {
		return fmt.Errorf("linkage_peer.py: %w", err)
	}
	counts := make([]float64, 6)
	for i := range counts {
		counts[i] = ours.metric(fmt.Sprint("case_", i+1))
	}
	if !slices.Equal(counts, theirs.TFN.Cases) {
		return fmt.Errorf("the counts %v differ from the peer's %v", counts, theirs.TFN.Cases)
	}
	return nil
}
