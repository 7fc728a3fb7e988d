package server

import (
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
)

// Blocky is blocky's query log.
var Blocky = format.Text("blocky", func(h *format.Head, o *format.Options) (format.Layout, error) {
	l := lineLayout(h, o, parseBlocky, []string{"type", "rcode", "result"})
	l.PathNamesUser = !strings.HasSuffix(h.Name, "_ALL.log") // the csv-client type writes DATE_CLIENT.log
	return l, nil
})

// parseBlocky reads blocky's query log, which has tabs and no header. Older versions end at RCODE, and write
// the question as "TYPE (NAME.)".
//
//	TIME CLIENT CLIENT-NAMES MILLISECONDS REASON NAME. ANSWER RCODE RESULT TYPE INSTANCE
func parseBlocky(line string, e *format.Entry) format.Outcome {
	var fields [10]string
	n := 0
	for more := true; more && n < len(fields); n++ {
		fields[n], line, more, _ = format.CutValue(line, '\t')
	}
	if n < 8 || len(fields[0]) != len("2006-01-02 15:04:05") || !isDigit(fields[0][0]) || !isDigits(fields[3]) {
		return format.BadLine
	}
	name := fields[5]
	e.Extra[0], e.Extra[1], e.Extra[2] = fields[9], fields[7], fields[8]
	if kind, rest, old := strings.Cut(name, " ("); old {
		e.Extra[0] = kind
		name, _ = cutByte(rest, ')')
	}
	host, dotted := strings.CutSuffix(name, ".")
	switch e.Time, e.Client, e.Host = fields[0], fields[1], host; {
	case e.Client == "0.0.0.0" || name == "" || strings.HasPrefix(name, "*"): // as its settings for privacy write them
		return format.Hidden
	case !dotted:
		return format.BadLine
	}
	return format.Request
}
