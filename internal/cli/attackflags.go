package cli

import "github.com/telltale-privacy/telltale/internal/hint"

func init() {
	say[hint.NoLabeledTrace]("check --unmonitored")
	say[hint.SomeTracesUntimed]("remove those traces, or give --view direction to ignore all times")
	say[hint.ModelKnowsTraces]("give other traces, another --model, or an --attack that uses none")
	say[hint.OtherAttack]("choose another --attack")
	say[hint.TryDefenses](`To see what padding would buy, run "telltale traces defend".`)
	say[hint.TryStrongerAttacks](`To try every attack, run "telltale traces benchmark".`)
	word(func(j *job, _ hint.RepeatedSequences) string {
		if j.cmd.Flags().Lookup("skip-repeats") == nil {
			return ""
		}
		return "--skip-repeats scores each sequence once"
	})
}
