package logfile

// A verdict says what became of a line or a row.
type verdict uint8

const (
	request verdict = iota
	blank           // nothing to read, such as an empty row or a header

	// Lines that were understood and are no request.
	otherMessage
	otherProgram
	outsideSpan
	reverseLookup
	challenge
	hidden
	pathOnly
	noHost
	noUser

	// Lines that could not be read.
	badLine
	openQuote
	extraFields
	noTime
	badTime
	shortYear
	rounded
	longName

	verdicts // how many there are
)

func (v verdict) unreadable() bool { return v >= badLine }

// reasons describe the lines with each verdict. The advice is for when there are too many of them.
var reasons = [verdicts]struct{ what, advice string }{
	otherMessage:  {what: "replies and notices, which are not requests"},
	otherProgram:  {what: "messages of other programs"},
	outsideSpan:   {what: "requests outside the time range"},
	reverseLookup: {what: "reverse lookups, which are not visits"},
	challenge:     {what: "calls to log in (status 407), which the client repeats under its name"},
	hidden:        {"queries whose host or client a privacy level hides", "only a log kept at Pi-hole's privacy level 0 can be audited"},
	pathOnly:      {"requests with a path but no host, as in a web server's log", "use the log of a proxy or a resolver"},
	noHost:        {"lines with no host", "name the right column with --host-column"},
	noUser:        {"requests with no user", "name the right column with --user-column, or use --user-per-file"},
	badLine:       {"lines that are cut off or in another format", "check the file, or name its format with --format"},
	openQuote:     {"lines with a quote that is not closed", "check how the table was exported"},
	extraFields:   {"rows with more fields than the header", "put quotes around values that hold the separator"},
	noTime:        {"lines with no time", "have the server log times (in BIND, print-time), or use --time-column"},
	badTime:       {"lines whose time is not understood", "spell it out with --time-format, such as '%d.%m.%Y %H:%M' or '%s'"},
	shortYear:     {"dates with a two-digit year", "settle them with --date-order or --time-format"},
	rounded:       {"times or users that a spreadsheet has rounded", "use the file as it was before, or import these columns as text"},
	longName:      {"lines with a user or host above the limit of 1,024 bytes", "check the columns"},
}
