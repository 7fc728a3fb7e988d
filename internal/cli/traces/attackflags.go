package traces

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

func init() {
	command.Say[hint.NoLabeledTrace]("check --unmonitored")
	command.Say[hint.SomeTracesUntimed]("remove those traces, or give --view direction to ignore all times")
	command.Say[hint.ModelKnowsTraces]("give other traces, another --model, or an --attack that uses none")
	command.Say[hint.OtherAttack]("choose another --attack")
	command.Say[hint.CutAlike]("cut all traces alike with --cut")
	command.Say[hint.CountTraces]("give --count-for a number of traces")
	command.Say[hint.CountLess]("shorten --count-for")
	command.Say[hint.SeeSiteNames]("'traces inspect' shows how the sites are named")
	command.Say[hint.MonitorFewer]("try --monitored top:N")
	command.Say[hint.OpenTheWorld]("to open the world, monitor only some sites with --monitored")
	command.Say[hint.AuditOneSite]("for one site against all others, use 'traces audit'")
	command.Say[hint.SameSides]("check that --exit and --entry name different traces")
	command.Say[hint.TryOtherTraces]("Give other traces, another --model, or an --attack that uses none.")
	command.Say[hint.TryFewerShots]("Or ask for fewer with --shots.")
	command.Say[hint.TryOpenWorld](`Here every visit goes to a site that the observer knows; "telltale traces audit" adds visits to others.`)
	command.Word(func(j *command.Job, _ hint.TryDefenses) string {
		return "To see what padding would buy, run " + j.AdviseAnew("traces defend", "--defense", "front,tamaraw", "--first-fold") + "."
	})
	command.Word(func(j *command.Job, _ hint.TryStrongerAttacks) string {
		return "To try every attack, run " + j.AdviseAnew("traces benchmark", "--attack", "all") + "."
	})
	command.Word(func(j *command.Job, _ hint.RepeatedSequences) string {
		if j.Cmd.Flags().Lookup("skip-repeats") == nil {
			return ""
		}
		return "--skip-repeats scores each sequence once"
	})
}

// attackFlags choose the attack of an experiment, and the model that embeds for it.
type attackFlags struct {
	name       string
	model      modelFlags
	embeddings embeddingsFlag // not every command registers it

	own    *extractor.Extractor // of --model, if it was opened
	opened []*extractor.Extractor
}

// register offers all attacks, or for a live stream those that keep sums.
func (f *attackFlags) register(cmd *cobra.Command, live bool) {
	f.model.register(cmd)
	var names []string
	for _, a := range fingerprint.Attacks() {
		if a.Live || !live {
			names = append(names, a.Name)
		}
	}
	command.ChoiceFlag(cmd, &f.name, "attack",
		"the attack to run (default "+names[0]+", or nearest-mean with a flag that asks about the model or the means)", names...)
}

// withAttacks ends a command's description with the list of attacks.
func withAttacks(text string) string {
	return text + " The attacks are:\n\n" + strings.TrimRight(attackList(), "\n")
}

// attack returns the attack that the flags name or imply, or "" to leave it to the library.
func (f *attackFlags) attack(j *command.Job) string {
	if slices.ContainsFunc([]string{"view", "model"}, j.Cmd.Flags().Changed) {
		return cmp.Or(f.name, "nearest-mean")
	}
	return f.name
}

func (f *attackFlags) ignoreTimes() bool { return f.model.options.View == extractor.Direction }

func (f *attackFlags) usesModel() bool { return f.name == "" || usesModel(f.name) }

func usesModel(attack string) bool {
	return slices.ContainsFunc(fingerprint.Attacks(), func(a fingerprint.AttackInfo) bool { return a.Name == attack && a.UsesModel })
}

// noteDevice is [modelFlags.noteDevice] for the one attack of an experiment.
func (f *attackFlags) noteDevice(j *command.Job) {
	f.model.noteDevice(j, cmp.Or(f.attack(j), fingerprint.Attacks()[0].Name))
}

// open returns the model of --embeddings or --model for the traces, or for a live stream if they are nil.
// It opens none for an attack that uses none. Call close when done.
func (f *attackFlags) open(ctx context.Context, traces []trace.Trace) (fingerprint.Model, error) {
	switch {
	case !f.usesModel():
		return fingerprint.Model{}, nil
	case f.embeddings != "":
		return f.embeddings.read(ctx)
	}
	m, err := f.openFile(ctx, f.model.path, traces)
	if err == nil {
		f.own = f.opened[len(f.opened)-1]
	}
	return m, err
}

func (f *attackFlags) openFile(ctx context.Context, path string, traces []trace.Trace) (fingerprint.Model, error) {
	e, err := f.model.openFile(ctx, path, traces)
	if err != nil {
		return fingerprint.Model{}, err
	}
	m := f.use(e)
	m.Name = path
	return m, nil
}

func (f *attackFlags) use(e *extractor.Extractor) fingerprint.Model {
	f.opened = append(f.opened, e)
	return fingerprint.Using(e)
}

func (f *attackFlags) close() {
	for _, e := range f.opened {
		_ = e.Close() // the results are in
	}
}

// record adds the settings that the library cannot know.
func (f *attackFlags) record(r *result.Result) {
	switch {
	case f.own != nil:
		f.model.recordSettings(r, f.own)
	case f.usesModel():
		f.embeddings.record(r)
	case f.embeddings != "" || f.model.path != command.BuiltinModel || f.model.options.View == extractor.Timing:
		r.Warnf("the attack %s uses no model, so --model, --embeddings and --view timing change nothing", f.name)
	}
	if f.ignoreTimes() {
		r.Set("view", string(extractor.Direction))
	}
}
