package cli

import (
	"encoding/csv"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { scriptCommands["same-value"] = scriptSameValue }

// scriptSameValue compares metrics in the metrics.csv of two runs, with their intervals: same-value FILE NAME FILE NAME.
func scriptSameValue(ts *testscript.TestScript, _ bool, args []string) {
	value := func(file, name string) []string {
		rows, err := csv.NewReader(strings.NewReader(ts.ReadFile(file))).ReadAll()
		ts.Check(err)
		return rows[slices.IndexFunc(rows, func(row []string) bool { return row[0] == name })][2:]
	}
	if a, b := value(args[0], args[1]), value(args[2], args[3]); !slices.Equal(a, b) {
		ts.Fatalf("%v is not %v", a, b)
	}
}
