package logfile

import (
	"fmt"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/internal/annotate"
	"github.com/telltale-privacy/telltale/result"
)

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
		annotate.Zone(res, o.Zone)
	}
	annotate.Span(res, o.Span)
	r.calendar.annotate(res)

	for i, err := range r.skipped {
		if i == examples {
			res.Warnf("skipped more files: %d", len(r.skipped)-i)
			break
		}
		res.Warnf("skipped %v", err)
	}
	r.omitted.annotate(res)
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
	annotate.Users(res, r.userNames)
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
