package format

import (
	"errors"
	"regexp"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
	"github.com/telltale-privacy/telltale/internal/hint"
)

// pattern is any format whose lines Options.Pattern describes. It is never recognized.
var pattern = Text("pattern", openPattern)

// CheckPattern returns an error if a pattern lacks a group that it needs.
func CheckPattern(re *regexp.Regexp, userPerFile bool) error {
	at := patternRoles(re)
	if at[schema.Time] < 0 || at[schema.Host] < 0 || at[schema.User] < 0 && !userPerFile {
		return hint.Wrap(errors.New("the pattern of the lines needs the groups time, user and host"), hint.LinePattern{})
	}
	return nil
}

func patternRoles(re *regexp.Regexp) schema.Layout {
	at := schema.None()
	groups := [...]string{schema.Time: "time", schema.Date: "date", schema.User: "user", schema.Client: "client", schema.Host: "host"}
	for role, name := range groups {
		at[role] = re.SubexpIndex(name)
	}
	if at[schema.User] < 0 {
		at[schema.User], at[schema.Client] = at[schema.Client], -1
	}
	return at
}

func openPattern(_ *Head, o *Options) (Layout, error) {
	names := o.Pattern.SubexpNames()
	p := &patternParser{Columns: fixedColumns(names, patternRoles(o.Pattern), o), re: o.Pattern, status: o.Pattern.SubexpIndex("status")}
	for _, name := range names {
		p.first = append(p.first, slices.Index(names, name))
	}
	p.PathNamesUser = p.at[schema.User] < 0
	return Layout{Parser: p, Columns: p.Columns}, nil
}

type patternParser struct {
	Columns
	re     *regexp.Regexp
	first  []int // for each group, the first of that name: alternatives may repeat one
	status int   // the group that holds a proxy's status, or -1
}

func (p *patternParser) Parse(line string, e *Entry) Outcome {
	line, times := Unfold(line)
	groups := p.re.FindStringSubmatch(line)
	if times > MaxRepeats {
		return BadLine
	} else if groups == nil {
		return Unmatched
	}
	p.begin(e)
	for i, value := range groups {
		if value != "" {
			p.set(e, p.first[i], value)
		}
	}
	if e.Repeats = max(times-1, 0); p.status < 0 {
		return e.ByProxy("")
	}
	return e.ByProxy(groups[p.status])
}
