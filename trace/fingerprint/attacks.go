package fingerprint

import attacks "github.com/telltale-privacy/telltale/trace/internal/attack"

// An AttackInfo describes an attack that the experiments can run.
type AttackInfo struct {
	Name      string // as options take it, such as "kfp"
	Summary   string
	UsesModel bool // it reads the embeddings of a [Model]
	Live      bool // it can keep sums in place of examples, as [Follow] requires
}

// Attacks returns all attacks, the default first.
func Attacks() (all []AttackInfo) {
	for _, k := range attacks.Kinds() {
		all = append(all, AttackInfo{k.Name, k.Summary, k.Embeds, k.KeepsSums})
	}
	return all
}
