package traces

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/output"
	"github.com/telltale-privacy/telltale/internal/pack"
	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/tracefile"
)

const cutUsage = "drop the cells that come later than this in a trace, such as 60s"

// traceFlags are the flags of every command that reads traces.
type traceFlags struct {
	options struct {
		tracefile.Options
		Packed bool // keep the traces in less memory: see package pack
	}
	// key is behind the pseudonyms of private traces. All reads of one command share it.
	key pseudonym.Key
	// sites are those of the command's first dataset.
	sites map[string]bool
}

func init() {
	command.Say[hint.OtherTraceFormat]("or name the format with --format")
	command.Say[hint.AnyTraceFormat]("or leave --format out")
	command.Say[hint.ClientAddress]("give its address with --client")
	command.Say[hint.FolderOrName]("say which with --labels folder or --labels name")
	command.Say[hint.ConvertAgain]("convert them again with --label-pattern, or give --labels name if the sites are right")
	command.Say[hint.UnmonitoredFile]("if they are an open world, name their file with --unmonitored")
	command.Say[hint.ListLabels]("check --unmonitored against the labels that traces inspect lists")
	command.Say[hint.CompareSides](`or compare the two with "telltale traces transfer"`)
	command.Word(func(_ *command.Job, h hint.OpenWorld) string {
		return fmt.Sprintf("give --unmonitored %d if it is the unmonitored class, or --unmonitored %s if it is a site", h.Label, tracefile.None)
	})
	command.Word(func(_ *command.Job, h hint.OneEnding) string {
		return fmt.Sprintf(`read one of them, as with --label-pattern '([^/]+)[-_]\d+%s$'`, regexp.QuoteMeta(h.Ending))
	})
	command.Word(func(_ *command.Job, h hint.LabelPattern) string {
		text := "name the site with --label-pattern REGEXP, or an open world's folder with --unmonitored"
		if h.Pattern != "" {
			text = fmt.Sprintf("name the site with a pattern, such as --label-pattern '%s', which makes %s a visit to %s", h.Pattern, h.File, h.Site)
		}
		if h.Confirm != "" {
			text += fmt.Sprintf(", or give --labels %s if the sites are right", h.Confirm)
		}
		return text
	})
	command.Word(func(_ *command.Job, h hint.CutTraces) string {
		if h.At == 0 {
			return "shorten the longest traces, with --cut if they have times, or give --out the name of a folder"
		}
		return fmt.Sprintf("give a cut, such as --cut %.0fs, or give --out the name of a folder", h.At.Seconds())
	})
}

func (f *traceFlags) register(cmd *cobra.Command) {
	defer command.Section(cmd, command.InputSection)()
	f.key, f.sites, f.options.Packed = pseudonym.NewKey(), map[string]bool{}, true
	flags := cmd.Flags()
	command.FormatFlag(cmd, &f.options.Format, tracefile.Formats())
	flags.StringVar(&f.options.Unmonitored, "unmonitored", "",
		"the `LABEL`, file or folder of the unmonitored traces, or none, for files that cannot say")
	command.ChoiceFlag(cmd, &f.options.Labels, "labels", "what names the site of a file with one visit (default: as the layout suggests)",
		tracefile.ByFolder, tracefile.ByName)
	flags.Var(patternValue{&f.options.LabelPattern}, "label-pattern",
		"take the site from the first group of `REGEXP`, matched against each file's path below PATH")
	flags.DurationVar(&f.options.Cut, "cut", 0, cutUsage)
	flags.Var((*clientsValue)(&f.options.Clients), "client", "the client's `ADDRESSES` or ranges, for captures that do not show it")
}

func (f *traceFlags) readOptions(j *command.Job) (tracefile.Options, error) {
	if f.options.Cut < 0 {
		return tracefile.Options{}, command.Usagef("--cut cannot be negative; give a time such as 60s")
	}
	if f.options.Labels != "" && f.options.LabelPattern != nil {
		return tracefile.Options{}, command.Usagef("--labels and --label-pattern both say what names the site; give one")
	}
	o, progress := f.options.Options, j.Progress("Reading traces")
	o.Key, o.Progress = f.key, func(traces int) { progress(traces, 0) }
	if f.options.Packed {
		o.Packing = pack.Wanted
	}
	return o, nil
}

func (f *traceFlags) read(ctx context.Context, j *command.Job, paths []string) (*trace.Dataset, error) {
	o, err := f.readOptions(j)
	if err != nil {
		return nil, err
	}
	if err := checkDevice(j); err != nil {
		return nil, err
	}
	f.options.UnmonitoredOptional = true // a misspelled label shows in the command's first dataset
	if f.options.Packed {
		command.CollectOften()
	}
	o.SingleVisits = o.SingleVisits || len(f.sites) > 0
	d, err := tracefile.Read(ctx, paths, o)
	if err != nil {
		return nil, err
	}
	return d, f.checkSites(d)
}

// checkSites lets a further dataset have one visit to each site, if those are sites of the first.
func (f *traceFlags) checkSites(d *trace.Dataset) error {
	first, known, labeled := len(f.sites) == 0, 0, 0
	for _, t := range d.Traces {
		if t.Site == "" {
			continue
		}
		if labeled++; first {
			f.sites[t.Site] = true
		} else if f.sites[t.Site] {
			known++
		}
	}
	if first || 2*known > labeled {
		return nil
	}
	return d.Doubt
}

// readUnlabeled is read for a command that makes no use of labels.
func (f *traceFlags) readUnlabeled(ctx context.Context, j *command.Job, paths []string) (*trace.Dataset, error) {
	f.options.LabelsOptional = true
	return f.read(ctx, j, paths)
}

// readUncut is read without --cut, for traces to train on or to pair with others.
func (f *traceFlags) readUncut(ctx context.Context, j *command.Job, paths []string) (*trace.Dataset, error) {
	uncut := *f
	uncut.options.Cut = min(f.options.Cut, 0) // a negative one is still refused
	uncut.options.BothSides = true
	return uncut.read(ctx, j, paths)
}

// record adds the flags that were given to r's settings, says how the first dataset was labeled,
// and puts the datasets' warnings before r's own.
func (f *traceFlags) record(r *result.Result, datasets ...*trace.Dataset) {
	if f.options.Format != "" {
		r.Set("format", f.options.Format)
	}
	if f.options.Unmonitored != "" {
		r.Set("unmonitored", f.options.Unmonitored)
	}
	if f.options.Labels != "" {
		r.Set("labels", string(f.options.Labels))
	}
	if f.options.Cut > 0 {
		r.Set("cut", f.options.Cut.String())
	}
	if f.options.LabelPattern != nil {
		r.Set("label_pattern", f.options.LabelPattern.String())
	}
	if f.options.Clients != nil {
		r.Set("client", (*clientsValue)(&f.options.Clients).String())
	}
	if len(datasets) > 0 {
		r.Finding = strings.TrimSpace(r.Finding + " " + datasets[0].Labeling)
	}
	var warnings []string
	for _, d := range datasets {
		for _, w := range d.Warnings {
			if !slices.Contains(r.Warnings, w) {
				warnings = append(warnings, w)
			}
		}
		r.Hints = append(r.Hints, d.Hints...)
	}
	r.Warnings = append(warnings, r.Warnings...)
}

func isNPZ(path string) bool { return strings.EqualFold(filepath.Ext(path), ".npz") }

// checkTracesOut returns an error if writeTraces could not write out, or would add to the arguments or the other inputs.
// Call it before long work.
func checkTracesOut(j *command.Job, out string, inputs ...string) error {
	if isNPZ(out) {
		return cmp.Or(j.CheckFile(out), j.CheckApart(out, inputs...))
	}
	fileEndings := []string{".npy", ".pkl", ".csv", ".json", ".log", ".pcap", ".zip", ".tar", ".gz", ".xz", ".zst", ".bz2"}
	if out == "-" || slices.Contains(fileEndings, strings.ToLower(filepath.Ext(out))) {
		return command.Usagef("cannot write traces as %s; give --out a name that ends in .npz, or that of a new folder", out)
	}
	return cmp.Or(output.CheckFolder(out), j.CheckApart(out, inputs...))
}

// writeTraces writes an .npz file if out ends so, and otherwise a folder of text files.
func writeTraces(ctx context.Context, out string, d *trace.Dataset) error {
	if isNPZ(out) {
		return output.File(out, func(w io.Writer) error { return tracefile.WriteNPZ(ctx, w, d) })
	}
	return output.Folder(out, func(dir string) error { return tracefile.WriteFolder(ctx, dir, d) })
}
