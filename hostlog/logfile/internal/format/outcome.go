package format

import "github.com/telltale-privacy/telltale/internal/hint"

// An Outcome says what became of a line or a row.
type Outcome uint8

// The outcomes.
const (
	Request Outcome = iota
	Blank           // nothing to read, such as an empty row or a header

	// Lines that were understood and are no request.
	OtherMessage
	Reply // to a client, with the entry filled in: it stands for its query in a file that has no queries
	OtherProgram
	OwnLookup
	OutsideSpan
	ReverseLookup
	Unmatched
	Challenge
	Hidden
	Nameless
	PathOnly
	NoHost
	NoUser

	// Lines that could not be read.
	BadLine
	OpenQuote
	ExtraFields
	NoTime
	BadTime
	ShortYear
	Rounded
	LongName

	Outcomes // how many there are
)

// Unreadable reports whether the line was not understood.
func (v Outcome) Unreadable() bool { return v >= BadLine }

// Reasons describe the lines with each outcome. The advice and the hint are for when there are too many of them.
var Reasons = [Outcomes]struct {
	What, Advice string
	Hint         any
}{
	OtherMessage:  {What: "notices and other messages, which are not requests"},
	Reply:         {What: "replies to queries"},
	OtherProgram:  {What: "messages of other programs"},
	OwnLookup:     {What: "the resolver's own lookups"},
	OutsideSpan:   {What: "requests outside the time range"},
	ReverseLookup: {What: "reverse lookups, which are not visits"},
	Unmatched:     {What: "lines that do not match the pattern", Hint: hint.LinePattern{}},
	Challenge:     {What: "calls to log in (status 407), which the client repeats under its name"},
	Hidden:        {What: "queries whose host or client a privacy level hides", Advice: "only a log kept at privacy level 0 can be audited"},
	Nameless:      {What: "queries answered from the packet cache, which name no host", Advice: "turn on structured-logging"},
	PathOnly:      {What: "requests with a path but no host, as in a web server's log", Advice: "use the log of a proxy or a resolver"},
	NoHost:        {What: "lines with no host", Hint: hint.LogColumn{Role: "host"}},
	NoUser:        {What: "requests with no user", Hint: hint.UserColumnOrFile{}},
	BadLine:       {What: "lines that are cut off or in another format", Advice: "check the file", Hint: hint.LogFormat{}},
	OpenQuote:     {What: "lines with a quote that is not closed", Advice: "check how the table was exported"},
	ExtraFields:   {What: "rows with more fields than the header", Advice: "put quotes around values that hold the separator"},
	NoTime: {
		What:   "lines with no time",
		Advice: "have the server or its collector log times (print-time in BIND, kubectl logs --timestamps for CoreDNS)",
		Hint:   hint.LogColumn{Role: "time"},
	},
	BadTime:   {What: "lines whose time is not understood", Hint: hint.TimeFormat{}},
	ShortYear: {What: "dates with a two-digit year", Hint: hint.DateOrder{}},
	Rounded:   {What: "times or users that a spreadsheet has rounded", Advice: "use the original, or import these columns as text"},
	LongName:  {What: "lines with a user or host above the limit of 1,024 bytes", Advice: "check the columns"},
}
