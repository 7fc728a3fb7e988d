package logfile

import (
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/internal/annotate"
	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/result"
)

func (r *reading) annotate(res *result.Result) {
	o := r.options
	res.Set("format", strings.Join(r.formatNames, ", "))
	annotate.Columns(res, r.columns...)
	if o.LinePattern != nil {
		res.Set("line_pattern", o.LinePattern.String())
	}
	if o.TimeFormat != "" {
		res.Set("time_format", o.TimeFormat)
	}
	if r.zoneless {
		annotate.Zone(res, o.Zone)
	}
	annotate.Span(res, o.Span)
	r.calendar.Annotate(res)

	hide := strings.NewReplacer()
	if r.pathsNameUsers() {
		hide = r.hidePaths()
	}
	for i, err := range r.skipped {
		if i == examples {
			res.Warnf("skipped more files: %d", len(r.skipped)-i)
			break
		}
		hint.Warn(res, hint.Of(err), "%s", hide.Replace("skipped "+err.Error()))
	}
	r.omitted.annotate(res, hide)
	r.annotateDoubts(res)
	annotate.Users(res, r.userNames)
}

func (r *reading) annotateDoubts(res *result.Result) {
	if r.anonymous {
		res.Set("user_per_file", true)
		why := "where lines name no client"
		if r.options.UserPerFile {
			why = "as asked"
		}
		res.Warnf("each file counts as one user, %s", why)
	}
	if r.files > 1 && len(r.userNames) == 1 && !r.anonymous {
		hint.Warn(res, hint.UserPerFile{}, "all %d files name the same client", r.files)
	}
	if r.replies > 0 {
		res.Set("replies_as_requests", r.replies)
	}
	inSpan := r.total + r.omitted[format.OutsideSpan].count + r.omitted[format.ReverseLookup].count
	if replies := r.omitted[format.Reply].count; replies > 2*inSpan+100 {
		res.Warnf("the log has %d replies but only %d queries; if part of a file logs replies alone, make it a file of its own", replies, inSpan)
	}
	if r.total == 0 && r.omitted[format.OutsideSpan].count > 0 {
		hint.Warn(res, hint.TimeRange{}, "all requests lie outside the time range")
	} else if r.total == 0 && r.omitted[format.OtherMessage].count > 0 {
		res.Warnf("the log holds messages but no requests; have the server log its queries")
	}
}
