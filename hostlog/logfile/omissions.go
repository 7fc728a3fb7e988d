package logfile

import (
	"fmt"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/result"
)

// omissions count the lines that gave no request, by verdict.
type omissions [verdicts]struct {
	count  int
	places []string // of the first few, as file:line
}

// addBatch adds the omissions of a batch that follows the given line of a file.
func (o *omissions) addBatch(b *batch, path string, line int) {
	for v := range b.left {
		left := &b.left[v]
		o[v].count += left.count
		for _, n := range left.lines[:min(left.count, examples-len(o[v].places))] {
			o[v].places = append(o[v].places, place(path, line+n))
		}
	}
}

func place(path string, line int) string { return fmt.Sprintf("%s:%d", path, line) }

func (o *omissions) add(other *omissions) {
	for v, left := range other {
		o[v].count += left.count
		o[v].places = append(o[v].places, left.places[:min(len(left.places), examples-len(o[v].places))]...)
	}
}

func (o *omissions) total() int { return o.from(request) }

func (o *omissions) unreadable() int { return o.from(badLine) }

func (o *omissions) from(first verdict) int {
	n := 0
	for v := first; v < verdicts; v++ {
		n += o[v].count
	}
	return n
}

// annotate lists all omissions in a table, and warns of those that a user would not expect.
func (o *omissions) annotate(r *result.Result) {
	table := result.Table{
		Name: "left_out", Title: "Lines that were left out", Caption: "No figure in this report counts them.",
		Columns: []result.Column{{Name: "reason", Label: "What"}, {Name: "lines", Label: "Lines", Unit: result.Count}},
	}
	for v := verdicts - 1; v > blank; v-- {
		left := o[v]
		if left.count == 0 {
			continue
		}
		table.Rows = append(table.Rows, []any{reasons[v].what, left.count})
		if v > outsideSpan {
			where := strings.Join(left.places, ", ")
			if left.count > len(left.places) {
				where += " and later"
			}
			r.Warnf("left out %s: %d, at %s", reasons[v].what, left.count, where)
		}
	}
	if len(table.Rows) > 0 {
		r.Tables = append(r.Tables, table)
	}
}

func (r *reading) annotate(res *result.Result) {
	o, earlier := r.options, len(res.Warnings)
	res.Set("format", strings.Join(r.formats, ", "))
	if len(r.columns) > 0 {
		res.Set("columns", strings.Join(r.columns, "; "))
	}
	if o.TimeFormat != "" {
		res.Set("time_format", o.TimeFormat)
	}
	if r.zoneless {
		hostlog.AnnotateZone(res, o.Zone)
	}
	o.Span.Annotate(res)
	r.calendar.annotate(res)

	for i, err := range r.skipped {
		if i == examples {
			res.Warnf("skipped more files that could not be read as logs: %d", len(r.skipped)-i)
			break
		}
		res.Warnf("skipped %v", err)
	}
	r.omitted.annotate(res)
	res.Warnings = append(res.Warnings, r.notes...)
	if r.anonymous {
		r.hidePaths(res.Warnings[earlier:])
		res.Set("user_per_file", true)
		why := "where lines name no client"
		if o.UserPerFile {
			why = "as asked"
		}
		res.Warnf("each file counts as one user, %s", why)
	}
	if r.files > 1 && len(r.userNames) == 1 && !r.anonymous {
		res.Warnf("all %d files name the same client; if each is one person's own log, use --user-per-file", r.files)
	}
	if r.total == 0 && r.omitted[outsideSpan].count > 0 {
		res.Warnf("all requests lie outside the time range; check --from and --until")
	} else if r.total == 0 && r.omitted[otherMessage].count > 0 {
		res.Warnf("the log holds messages but no requests; have the server log its queries")
	}
	hostlog.WarnAboutUsers(res, r.userNames)
}

// hidePaths numbers the files that warnings point to, for when a file's name is a user's.
func (r *reading) hidePaths(warnings []string) {
	var pairs []string
	for i, path := range r.paths {
		pairs = append(pairs, " "+path+":", fmt.Sprintf(" file %d:", i+1))
	}
	replacer := strings.NewReplacer(pairs...)
	for i, warning := range warnings {
		warnings[i] = replacer.Replace(warning)
	}
}
