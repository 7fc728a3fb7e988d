package label

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/telltale-privacy/telltale/internal/gwf"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

const unmonitoredByName record.Problem = "traces were taken as unmonitored because of the name of their file"

// saysUnmonitored reports whether a name has a word such as "unmon" or "non-monitored", and whether
// that is its only word. Others may turn it around, as in "with-unmonitored".
func saysUnmonitored(name string) (says, alone bool) {
	name = strings.NewReplacer("non-mon", "nonmon", "non_mon", "nonmon").Replace(strings.ToLower(name))
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
	says = slices.ContainsFunc(words, func(w string) bool {
		return slices.Contains([]string{"unmon", "unmonitored", "nonmon", "nonmonitored"}, w)
	})
	return says && !looksLikeDomain(name), says && len(words) == 1
}

// saysUnmonitored looks at the folder's name, and at those above it up to the path that the user gave.
func (d *folder) saysUnmonitored(paths []string) (says, alone bool) {
	f := d.files[0]
	names := append(strings.Split(path.Dir(f.Name), "/"), path.Base(d.path))
	if !f.Named {
		names = append(names, filepath.Base(paths[f.Arg]))
	}
	for _, name := range names {
		s, a := saysUnmonitored(name)
		says, alone = says || s, alone || a
	}
	return says, alone
}

// allUnmonitored recognizes Deep Fingerprinting's X_test_Unmon_NoDef.pkl and AWF's tor_open_400000w.npz,
// but not tor_open_200w_2000tr.npz, which holds monitored sites. Under any other name that says
// "unmonitored", the labels must agree: all are the same, or all differ.
func allUnmonitored(f *record.File, labels []string) bool {
	holder := path.Base(f.Folder())
	sites, isOpen := strings.CutPrefix(strings.TrimSuffix(holder, "w.npz"), "tor_open_")
	if says, _ := saysUnmonitored(path.Base(f.Name)); says || isOpen && isNumber(sites) {
		return true
	}
	if says, _ := saysUnmonitored(holder); !says {
		return false
	}
	classes := len(slices.Compact(slices.Sorted(slices.Values(labels))))
	return classes == 1 || classes == len(labels)
}

// openWorldDoubt returns an error if the highest of whole-number labels has far more traces than the
// others: WFlib and Deep Fingerprinting keep the unmonitored ones there, and no file says whether it does.
func openWorldDoubt(records []*record.Record) error {
	counts := map[int]int{}
	for _, r := range records {
		class, err := strconv.Atoi(r.Site)
		if err != nil || strconv.Itoa(class) != r.Site {
			return nil //nolint:nilerr // the labels are names, or some already say "unmonitored"
		}
		counts[class]++
	}
	if len(counts) < 2 {
		return nil
	}
	highest := slices.Max(slices.Collect(maps.Keys(counts)))
	size := counts[highest]
	delete(counts, highest)
	others := slices.Sorted(maps.Values(counts))
	median, largest := others[len(others)/2], others[len(others)-1]
	if size < 3*median || 2*size < 3*largest {
		return nil
	}
	example := records[slices.IndexFunc(records, func(r *record.Record) bool { return r.Site == strconv.Itoa(highest) })]
	err := fmt.Errorf("the highest label, %d, has %d traces where a typical one has %d", highest, size, median)
	return hint.Wrap(example.File.Blame(err), hint.OpenWorld{Label: highest})
}

// isUnder reports whether the file is the given one, or inside it.
func isUnder(f *record.File, name string) bool {
	return name != "" && strings.HasPrefix(filepath.ToSlash(filepath.Clean(f.Path))+"/", filepath.ToSlash(filepath.Clean(name))+"/")
}

// markUnmonitored applies Options.Unmonitored. A label comes before a path of the same spelling.
func (s *Set) markUnmonitored() error {
	name := s.Unmonitored
	if name == "" || name == None || s.unmonitoredFound {
		return nil
	}
	private := pseudonym.Key(s.Key).Of(gwf.Label(name))
	for _, matches := range []func(*record.Record) bool{
		func(r *record.Record) bool { return r.Site == name || r.Private && r.Site == private },
		func(r *record.Record) bool { return isUnder(r.File, name) },
		func(r *record.Record) bool { return r.File.Logged && strings.HasSuffix(r.Site, ":"+name) }, // a port
	} {
		if !slices.ContainsFunc(s.Records, matches) {
			continue
		}
		for _, r := range s.Records {
			if matches(r) {
				r.Site, r.Page = "", ""
			}
		}
		return nil
	}
	if s.UnmonitoredOptional {
		return nil
	}
	return hint.Wrap(fmt.Errorf("%s matches no label, file or folder that was read", name), hint.ListLabels{})
}
