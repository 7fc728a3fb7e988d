package format

import (
	"errors"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
	"github.com/telltale-privacy/telltale/internal/hint"
)

// Umbrella is Cisco Umbrella's DNS log.
var Umbrella = Text("umbrella", openUmbrella)

// umbrellaColumns are the first of Cisco Umbrella's DNS logs. Later versions add more, and may add a header.
var umbrellaColumns = []string{
	"Timestamp", "Most Granular Identity", "Identities", "Internal IP", "External IP", "Action", "Query Type", "Response Code",
	"Domain", "Categories", "Most Granular Identity Type",
}

func openUmbrella(h *Head, o *Options) (Layout, error) {
	first := splitRow(h.Lines[0], ',')
	header := len(first) > 9 && strings.EqualFold(first[1], umbrellaColumns[1]) && strings.EqualFold(first[8], umbrellaColumns[8])
	if o.Columns != (hostlog.Columns{}) || !header && (len(first) <= 9 || !isUmbrellaType(first[6])) {
		return Layout{}, hint.Wrap(errors.New("the first row is not that of an Umbrella DNS log, or columns were named"), hint.LogFormat{})
	}
	at := schema.Layout{schema.Time: 0, schema.Date: -1, schema.User: 1, schema.Client: 3, schema.Host: 8, schema.Kind: 10}
	if len(first) < len(umbrellaColumns) {
		at[schema.Kind] = -1
	}
	columns := fixedColumns(umbrellaColumns[:min(len(first), len(umbrellaColumns))], at, o)
	columns.UTC = true
	return Layout{Parser: &umbrellaParser{Table{Columns: columns, Separator: ','}}, Columns: columns, score: headerScore}, nil
}

// isUmbrellaType reports whether s is a query type such as "1 (A)".
func isUmbrellaType(s string) bool {
	number, name, _ := strings.Cut(s, " (")
	return isDigits(number) && strings.HasSuffix(name, ")")
}

type umbrellaParser struct{ table Table }

// Parse takes the identity for the user if it is a person or a computer. A network or a site is many people,
// whom only the internal address tells apart.
func (p *umbrellaParser) Parse(line string, e *Entry) Outcome {
	v := p.table.Parse(line, e)
	if strings.EqualFold(e.Time, umbrellaColumns[0]) {
		return Blank
	}
	person := strings.Contains(e.Kind, "User") || strings.Contains(e.Kind, "Computer") || strings.Contains(e.Kind, "Roaming") ||
		strings.Contains(e.Kind, "Mobile") || strings.Contains(e.Kind, "Chromebook")
	if !person && e.Client != "" {
		e.User = ""
	}
	return v
}
