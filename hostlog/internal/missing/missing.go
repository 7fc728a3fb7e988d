// Package missing knows how servers, databases, spreadsheets and data frames write a value that is not there.
package missing

import "slices"

// Spellings are matched exactly, since Na and Nan are also people's names.
var Spellings = []string{"", "-", `\N`, "NULL", "null", "(null)", "NA", "<NA>", "N/A", "n/a", "#N/A", "NaN", "nan", "None", "<nil>"}

// Is reports whether s is one of the Spellings.
func Is(s string) bool { return len(s) <= len("(null)") && slices.Contains(Spellings, s) }
