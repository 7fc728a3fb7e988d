package tracefile

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/trace"
)

const howToChooseASide = `name one side, or compare the two with "telltale traces transfer"`

// checkOneSided looks for visits that are here twice with different cells, as in the folder of a lab run.
// An attack would be scored on each visit just after learning its other side.
func (c *collection) checkOneSided() error {
	type key struct{ site, name string }
	first, suspects := map[key]*record{}, 0
	sides := map[string]string{} // for each folder that holds exit/ or entry/
	for _, r := range c.records {
		if parent, side := r.side(); side != "" {
			if other := sides[parent]; other != "" && other != side {
				return fmt.Errorf("%[1]sexit and %[1]sentry hold two sides of the same visits; "+howToChooseASide, parent)
			}
			sides[parent] = side
		}
		if r.Site == "" || r.Name == "" {
			continue
		}
		switch twin := first[key{r.Site, r.Name}]; {
		case twin == nil:
			first[key{r.Site, r.Name}] = r
		case twin.summary == r.summary && trace.CompareCells(twin.Trace, r.Trace) == 0: // a copy, which is scored once
		case r.Collected.IsZero():
			suspects++
		case r.Collected.Sub(twin.Collected).Abs() < time.Second:
			return errors.New("some visits are here twice, as if from both the exit and the entry; " + howToChooseASide)
		}
	}
	if suspects > 0 {
		c.warnf("the site and file name of %s occur in another folder too; "+
			"if those are versions of the same visits, give only one, or the attacker is flattered", prose.Count(suspects, "trace"))
	}
	return nil
}

// side returns "exit" or "entry" if the trace lies below such a folder, or did before it was converted, and what holds that.
func (r *record) side() (parent, side string) {
	for _, name := range []string{r.Name, r.file.folder() + "/"} {
		if !strings.Contains(name, "exit/") && !strings.Contains(name, "entry/") {
			continue
		}
		for dir := path.Dir(name); dir != path.Dir(dir); dir = path.Dir(dir) {
			if parent, side = path.Split(dir); (side == "exit" || side == "entry") && side != r.Site {
				return parent, side
			}
		}
	}
	return "", ""
}
