package fingerprint

import (
	"cmp"
	"slices"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// An AttackInfo describes an attack that the experiments can run.
type AttackInfo struct {
	Name      string // as options take it, such as "kfp"
	Summary   string
	UsesModel bool // it reads the embeddings of a [Model]
	Live      bool // it can keep sums in place of examples, as [Follow] requires
}

// Attacks returns all attacks, the default first.
func Attacks() (all []AttackInfo) {
	for _, k := range attack.Kinds() {
		all = append(all, AttackInfo{k.Name, k.Summary, k.Embeds, k.KeepsSums})
	}
	return all
}

// setUp looks up the attack, and fits its configuration to the traces. It returns the models that the attack has a use for.
func setUp(name string, ignoreTimes bool, models []Model, datasets ...[]trace.Trace) (s visit.Setup, used []visit.Model, err error) {
	if slices.ContainsFunc(models, func(m Model) bool { return m.vectors != nil }) {
		name = cmp.Or(name, attack.NearestMean)
	}
	if s.Kind, err = attack.Lookup(cmp.Or(name, attack.Best)); err != nil {
		return s, nil, err
	}
	// The nearest mean sees a trace only through its models, which may have no use for times.
	s.IgnoreTimes = ignoreTimes || name == attack.NearestMean && len(models) > 0 && !slices.ContainsFunc(models, func(m Model) bool {
		return m.extractor != nil && m.extractor.Model().View() != extractor.Direction
	})
	if s.Kind.Embeds || len(models) > 1 {
		for _, m := range models {
			used = append(used, m.internal())
		}
	}
	s.Config, err = visit.Configure(s.IgnoreTimes, datasets...)
	return s, used, err
}
