package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// JSON writes r as one JSON document, which names the given version of the program.
// A table is a list of rows. The numbers of a figure are the table "figure_" + its name.
func JSON(w io.Writer, r *result.Result, version string) error {
	var settings, tables, metrics object
	for _, s := range r.Settings {
		settings = append(settings, member{s.Name, jsonValue(s.Value)})
	}
	for _, t := range r.Tables {
		tables = append(tables, member{t.Name, jsonRows(t)})
	}
	for _, f := range r.Figures {
		tables = append(tables, member{"figure_" + f.Name, jsonRows(f.Table())})
	}
	for _, m := range r.Metrics {
		metrics = append(metrics, member{m.Name, jsonValue(m.Estimate)})
	}
	members := object{
		{"command", r.Command},
		{"version", version},
		{"settings", settings},
		{"warnings", append([]string{}, r.Warnings...)},
		{"tables", tables},
		{"metrics", metrics},
	}
	if r.Inconclusive != "" {
		members = append(members, member{"inconclusive", r.Inconclusive})
	}
	document, err := json.MarshalIndent(members, "", "  ")
	if err != nil {
		return err
	}
	// JSON must escape only the ASCII control characters, but this document is often shown on a terminal.
	_, err = fmt.Fprintln(w, prose.Escape(string(document), func(r rune) string {
		if r == '\n' {
			return "\n"
		}
		return fmt.Sprintf(`\u%04x`, r)
	}))
	return err
}

func jsonRows(t result.Table) []object {
	rows := make([]object, len(t.Rows))
	for i, row := range t.Rows {
		for c, column := range t.Columns {
			rows[i] = append(rows[i], member{column.Name, jsonValue(row[c])})
		}
	}
	return rows
}

func jsonValue(value any) any {
	switch v := value.(type) {
	case float64:
		if !finite(v) {
			return nil
		}
	case result.Estimate:
		estimate := object{{"value", jsonValue(v.Value)}}
		if v.HasInterval() {
			estimate = append(estimate, member{"low", v.Low}, member{"high", v.High})
		}
		if v.N > 0 {
			estimate = append(estimate, member{"n", v.N})
		}
		return estimate
	case fmt.Stringer: // such as a time.Duration
		return v.String()
	}
	return value
}

// An object is a JSON object that keeps its members in order.
type object []member

type member struct {
	name  string
	value any
}

func (o object) MarshalJSON() ([]byte, error) {
	text := bytes.NewBufferString("{")
	encoder := json.NewEncoder(text)
	for i, m := range o {
		if i > 0 {
			text.WriteByte(',')
		}
		if err := encoder.Encode(m.name); err != nil {
			return nil, err
		}
		text.WriteByte(':')
		if err := encoder.Encode(m.value); err != nil {
			return nil, err
		}
	}
	text.WriteByte('}')
	return text.Bytes(), nil
}
