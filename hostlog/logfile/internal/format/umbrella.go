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

var errNotUmbrella = hint.Wrap(errors.New("not an Umbrella DNS log, or columns were named"), hint.LogFormat{})

func openUmbrella(h *Head, o *Options) (Layout, error) {
	l, table := Layout{score: headerScore}, Table{Separator: ','}
	if first := splitRow(h.Lines[0], ','); len(first) > 9 && isUmbrellaType(first[6]) {
		table.names = umbrellaColumns[:min(len(first), len(umbrellaColumns))]
	} else if start := h.Text[:min(len(h.Text), 4096)]; strings.Contains(start, "ranular") || strings.Contains(start, "GRANULAR") {
		if headed, err := openTable(",;|\t")(h, o); err == nil {
			found, _ := headed.Parser.(*Table)
			l.Skip, table.Separator, table.names = headed.Skip, found.Separator, found.names
		}
	}
	at := schema.None()
	for role, column := range map[schema.Role]int{schema.Time: 0, schema.User: 1, schema.Client: 3, schema.Host: 8, schema.Kind: 10} {
		at[role] = schema.Find(table.names, umbrellaColumns[column])
	}
	if min(at[schema.Time], at[schema.User], at[schema.Host]) < 0 || o.Columns != (hostlog.Columns{}) {
		return Layout{}, errNotUmbrella
	}
	table.Columns = fixedColumns(table.names, at, o)
	table.UTC = true
	l.Parser, l.Columns = &umbrellaParser{table}, table.Columns
	return l, nil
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
