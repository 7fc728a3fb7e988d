package cli

import (
	"io"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/telltale-privacy/telltale/internal/loggen"
	"github.com/telltale-privacy/telltale/internal/output"
)

func init() { scriptCommands["office-log"] = scriptOfficeLog }

// scriptOfficeLog writes a synthetic log, whose names hold "person0" and ".example": office-log FILE USERS DAYS.
func scriptOfficeLog(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 3 {
		ts.Fatalf("usage: office-log FILE USERS DAYS")
	}
	users, err := strconv.Atoi(args[1])
	ts.Check(err)
	days, err := strconv.Atoi(args[2])
	ts.Check(err)
	ts.Check(output.File(ts.MkAbs(args[0]), func(w io.Writer) error { return loggen.WriteCSV(w, loggen.Office(users, days, 1).Log()) }))
}
