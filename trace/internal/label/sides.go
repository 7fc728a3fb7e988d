package label

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

// checkOneSided looks for visits that are here twice with different cells, as in the folder of a lab run.
// An attack would be scored on each visit just after learning its other side.
func (s *Set) checkOneSided() error {
	type key struct{ site, name string }
	first, suspects := map[key]*record.Record{}, 0
	sides := map[string]string{} // for each folder that holds exit/ or entry/
	for _, r := range s.Records {
		if parent, side := sideOf(r); side != "" {
			if other := sides[parent]; other != "" && other != side {
				return hint.Wrap(fmt.Errorf("%[1]sexit and %[1]sentry hold two sides of the same visits; name one side", parent), hint.CompareSides{})
			}
			sides[parent] = side
		}
		if r.Site == "" || r.Name == "" {
			continue
		}
		switch twin := first[key{r.Site, r.Name}]; {
		case twin == nil:
			first[key{r.Site, r.Name}] = r
		case twin.Summary == r.Summary && trace.CompareCells(twin.Trace, r.Trace) == 0: // a copy, which is scored once
		case r.File.Kind == record.Visit && r.File.Folder() == twin.File.Folder():
			return hint.Wrap(fmt.Errorf("%s and %s seem to be one visit in two forms, which would flatter an attacker",
				twin.File.Path, path.Base(r.File.Name)), hint.OneEnding{Ending: path.Ext(twin.File.Name)})
		case r.Collected.IsZero():
			suspects++
		case r.Collected.Sub(twin.Collected).Abs() < time.Second:
			return hint.Wrap(errors.New("some visits are here twice, as if from both the exit and the entry; name one side"),
				hint.CompareSides{})
		}
	}
	if suspects > 0 {
		s.Warnings = append(s.Warnings, fmt.Errorf("the site and file name of %s occur in another folder too; "+
			"if those are versions of the same visits, give only one, or the attacker is flattered", prose.Count(suspects, "trace")))
	}
	return nil
}

// sideOf returns "exit" or "entry" if the trace lies below such a folder, or did before it was converted, and what holds that.
func sideOf(r *record.Record) (parent, side string) {
	for _, name := range []string{r.Name, r.File.Folder() + "/"} {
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
