package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/telltale-privacy/telltale/internal/filegen"
	"github.com/telltale-privacy/telltale/internal/loggen"
	"github.com/telltale-privacy/telltale/internal/output"
	"github.com/telltale-privacy/telltale/internal/tracegen"
)

// An input's kind is CONTENT.FORMAT[.PACKING], and a synthetic one lies at SIZE/KIND.

// A size says how much is generated.
type size struct{ sites, visits, users, days, labVisits int }

var sizes = map[string]size{
	"small":    {sites: 10, visits: 10, users: 20, days: 7, labVisits: 2},
	"large":    {sites: 100, visits: 40, users: 400, days: 14},
	"huge":     {sites: 1000, visits: 40, users: 4000, days: 14},
	"town":     {sites: 1000, visits: 6, users: 10_000, days: 2},
	"city":     {sites: 10_000, visits: 6, users: 100_000, days: 2},
	usualSize:  {sites: 50, visits: 40, users: 200, days: 14, labVisits: 2},
	widerSize:  {sites: 500, visits: 40, users: 2000, days: 14},
	longerSize: {sites: 50, visits: 400, users: 200, days: 140, labVisits: 20},
}

// packers are the programs that make what Go's libraries here can only read.
var packers = map[string]string{".xz": "xz", ".bz2": "bzip2"}

const (
	realSize = "real"
	// inputSeed is one that no test uses, so that nothing is tuned to these inputs.
	inputSeed = 0x7e117a1e
)

// realInputs stand in for synthetic kinds at the real size.
var realInputs = map[string]string{
	traces:       "wang14-test.tar.zst",
	training:     "wang14-train.tar.zst",
	"traces.gwf": "explainwf/run1.log.xz",
	hostLog:      "pascal-150.csv.xz",
}

// has reports whether there is an input of the given size for c.
func (b *bench) has(c benchCase, size string) bool {
	switch {
	case strings.Contains(c.command, "VISITS"):
		return sizes[size].labVisits > 0
	case c.input == "":
		return size == "small"
	case c.crowd && size == "small":
		return false
	case size == realSize:
		return b.data != "" && realInputs[c.input] != ""
	case size == longerSize:
		return c.remembers
	}
	return !strings.HasPrefix(c.input, "traces.pcap") || sizes[size].sites <= 100 // more would take tens of gigabytes
}

// input returns the path of an input, which is made if need be. A child process makes it, because the
// peak memory that Linux reports for a process is never below that of the one that started it.
func (b *bench) input(ctx context.Context, kind, size string) (string, error) {
	switch size {
	case realSize:
		return filepath.Join(b.data, realInputs[kind]), nil
	case peerSize:
		return b.peers.log, nil
	}
	path := filepath.Join(b.dir, size, kind)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if text, err := exec.CommandContext(ctx, self, "-make", path).CombinedOutput(); err != nil {
		return "", fmt.Errorf("making %s: %w: %s", path, err, text)
	}
	return path, nil
}

// inspect returns the command that reads an input and counts what is in it.
func inspect(kind string) string {
	switch {
	case kind == "log.privoxy":
		return "logs inspect IN --user-per-file --json"
	case strings.HasPrefix(kind, "log."):
		return "logs inspect IN --json"
	}
	return "traces inspect IN --json"
}

func makeInput(ctx context.Context, path string) error {
	s := sizes[filepath.Base(filepath.Dir(path))]
	content, format, _ := strings.Cut(filepath.Base(path), ".")
	format, packing, _ := strings.Cut(format, ".")
	draft := path + ".draft"
	if err := errors.Join(os.RemoveAll(draft), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := s.write(ctx, content, format, draft); err != nil {
		return err
	}
	if packing == "" {
		return os.Rename(draft, path)
	}
	return output.File(path, func(w io.Writer) error { return pack(ctx, w, packing, draft) })
}

func (s size) write(ctx context.Context, content, format, path string) error {
	world := tracegen.World{Sites: s.sites, Cells: 1600, Seed: inputSeed} // about as long as real pages
	switch content {
	case "log":
		return filegen.WriteLog(format, path, loggen.Office(s.users, s.days, inputSeed).Log())
	case "circuits":
		world.Cells, world.Skew = 100, 1.1 // at an exit, most circuits are short
		return filegen.WriteTraces(ctx, format, path, slices.Collect(world.Stream(s.sites*s.visits, 24*time.Hour)))
	case "full":
		world.Cells = 20_000
	}
	traces := world.Crawl(s.visits, 0)
	for i := 0; content == "full" && i < len(traces); i++ {
		const cells = 5000
		t := &traces[i]
		t.Directions, t.Times = slices.Repeat(t.Directions, 1+cells/len(t.Directions))[:cells], nil
	}
	return filegen.WriteTraces(ctx, format, path, traces)
}

// pack writes the file or folder at path as a zip, tar.gz or tar.zst archive, or as a compressed stream.
func pack(ctx context.Context, w io.Writer, packing, path string) error {
	if program, ok := packers["."+packing]; ok {
		cmd := exec.CommandContext(ctx, program, "-c", path)
		cmd.Stdout = w
		return cmd.Run()
	}
	if packing == "zip" {
		archive := zip.NewWriter(w)
		return errors.Join(archive.AddFS(os.DirFS(path)), archive.Close())
	}
	var compressor io.WriteCloser = gzip.NewWriter(w)
	if strings.HasSuffix(packing, "zst") {
		var err error
		if compressor, err = zstd.NewWriter(w); err != nil {
			return err
		}
	}
	if strings.HasPrefix(packing, "tar.") {
		archive := tar.NewWriter(compressor)
		return errors.Join(archive.AddFS(os.DirFS(path)), archive.Close(), compressor.Close())
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	_, err = compressor.Write(content)
	return errors.Join(err, compressor.Close())
}

// bytesOnDisk returns the size of a file, or of all files in a folder.
func bytesOnDisk(path string) (total int64, err error) {
	err = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += info.Size()
		}
		return err
	})
	return total, err
}
