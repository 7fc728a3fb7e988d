package prose

import "strings"

// Cell returns text for a CSV file. It disarms a formula at the start, and after a semicolon, where spreadsheets in
// much of the world begin a new cell.
func Cell(text string) string {
	parts := strings.Split(Printable(text), ";")
	for i, part := range parts {
		if strings.IndexAny(strings.TrimLeft(part, ` "`), "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
