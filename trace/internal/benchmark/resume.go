package benchmark

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/output"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
)

// A state keeps the tally of each finished fold in a file, so that an interrupted run can go on. A file is named by
// a digest of all that its tally depends on. A fold that cannot be saved or read back is only done again.
type state struct {
	dir     string // empty if nothing is kept
	common  []byte // the digest of what all folds depend on
	sites   int
	stamps  map[string]string // of the files that an outside attack's command names, at the start of the run
	kept    []string
	failed  []string // the names for the attack that ended in an error
	resumed int
}

type savedFold struct {
	Stamps map[string]string
	Tally  tally
}

func (b *bench) newState() *state {
	if b.StateDir == "" || b.Private {
		return &state{}
	}
	h := sha256.New()
	fmt.Fprintf(h, "%q %d %q", b.Version, b.Seed, b.Extractor.View)
	for _, v := range b.Vectors {
		_ = binary.Write(h, binary.LittleEndian, v) // a hash takes all
	}
	if b.usesModel() && b.Model.Write(h, extractor.Float32) != nil {
		return &state{}
	}
	s := &state{dir: b.StateDir, common: h.Sum(nil), sites: len(b.sites), stamps: map[string]string{}}
	for _, a := range b.Attackers {
		for i, word := range a.Command {
			if i == 0 {
				word, _ = exec.LookPath(word) // it has been found before
			}
			if path, err := filepath.Abs(word); err == nil && stamp(path) != "" {
				s.stamps[path] = stamp(path)
			}
		}
	}
	return s
}

// stamp changes when a file does. It is empty for anything but a file.
func stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// stateNames returns the name of the file for each split.
func (b *bench) stateNames(s *dataset, a Attacker, splits []split) []string {
	names := make([]string, len(splits))
	if b.state.dir == "" {
		return names
	}
	config, device, folder := s.config, "", ""
	if config.Extractor = nil; a.Embeds && s.model.Extractor != nil {
		device = s.model.Extractor.Device()
	}
	if a.Command != nil {
		folder, _ = os.Getwd() // the same words may name another program elsewhere
	}
	if s.digests == nil {
		s.digests = make([]uint64, len(s.rows))
		_ = parallel.Chunks(context.Background(), len(s.rows), 64, func(from, to int) { // it fails only with its context
			for row := from; row < to; row++ {
				s.digests[row] = digestOf(s.rows[row].Trace)
			}
		})
	}
	spelled := fmt.Sprintf("%T", s.defense)
	if named, ok := s.defense.(fmt.Stringer); ok {
		spelled = named.String()
	}
	for fold, split := range splits {
		h := sha256.New()
		fmt.Fprintf(h, "%x %q %q %q %+v %q %q %d %d", b.state.common, a.Name, a.Command, folder, config, device, spelled, len(b.sites), fold)
		for _, side := range [][]int{split.train, split.test} {
			for _, row := range s.rowsOf(side) {
				v := b.visits[s.visitOf[row]]
				fmt.Fprintln(h, s.digests[row], v.Row, v.site, v.group)
			}
			fmt.Fprintln(h)
		}
		names[fold] = fmt.Sprintf("%x.json", h.Sum(nil))
	}
	return names
}

func digestOf(t trace.Trace) uint64 {
	t = t.Unpack()
	cells := make([]byte, 0, 13*t.Len())
	for i, direction := range t.Directions {
		if cells = append(cells, byte(direction)); t.Times != nil {
			cells = binary.LittleEndian.AppendUint64(cells, uint64(t.Times[i]))
		}
		if t.Sizes != nil {
			cells = binary.LittleEndian.AppendUint32(cells, uint32(t.Sizes[i]))
		}
	}
	return xxhash.Sum64(cells)
}

func (s *state) load(name string, into *tally) bool {
	if s.dir == "" {
		return false
	}
	var saved savedFold
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil || json.Unmarshal(data, &saved) != nil || !saved.Tally.fits(s.sites) {
		return false
	}
	for path, was := range saved.Stamps {
		if stamp(path) != was {
			return false
		}
	}
	if *into = saved.Tally; !slices.Contains(s.kept, name) { // or this run has met the same traces before
		s.kept, s.resumed = append(s.kept, name), s.resumed+1
	}
	return true
}

func (s *state) save(name string, a Attacker, t tally) {
	saved := savedFold{Tally: t}
	if a.Command != nil {
		saved.Stamps = s.stamps
	}
	if s.dir != "" && os.MkdirAll(s.dir, 0o700) == nil &&
		output.File(filepath.Join(s.dir, name), func(w io.Writer) error { return json.NewEncoder(w).Encode(saved) }) == nil {
		s.kept = append(s.kept, name)
	}
}

// close removes the files of a run that has completed, and those of an attack that failed, since that is about to be mended.
// It returns the run's error, with a word on what is kept.
func (s *state) close(ctx context.Context, err error) error {
	if len(s.kept) > 0 && err != nil && ctx.Err() != nil {
		return hint.Wrap(fmt.Errorf("%w, and kept the scores of %s", ctx.Err(), prose.Count(len(s.kept), "finished fold")), hint.RunAgain{})
	}
	for _, name := range s.kept {
		if err == nil || slices.Contains(s.failed, name) {
			os.Remove(filepath.Join(s.dir, name))
		}
	}
	if s.dir != "" {
		os.Remove(s.dir) // if it is empty
	}
	return err
}
