package metric

import (
	"fmt"

	"github.com/telltale-privacy/telltale/internal/prose"
)

// The metrics of the closed-world experiments, and those that a run of the lab adds to Transfer.
var (
	FewShot  Set
	Transfer Set
	Lab      Set
)

// What a few-shot experiment counts.
var (
	ShotTraces      = count("traces", "Traces", &FewShot)
	ShotSites       = count("sites", "Sites", &FewShot)
	ShotUnmonitored = count("unmonitored", "Left out: unmonitored", &FewShot)
)

// Shots returns the metrics for one number of enrolled visits.
func Shots(n int) (accuracy, guessing Metric) {
	name := fmt.Sprintf("accuracy_%d_shot", n)
	return share(name, "Accuracy after "+prose.Count(n, "visit")), share("baseline_"+name, "Guessing")
}

// The metrics of a transfer.
var (
	TransferExitExit   = share("exit_exit", "Exit to exit", &Transfer)
	TransferExitEntry  = share("exit_entry", "Exit to entry", &Transfer)
	TransferEntryEntry = share("entry_entry", "Entry to entry", &Transfer)
	TransferEntryExit  = share("entry_exit", "Entry to exit", &Transfer)
	TransferGuessing   = share("baseline_accuracy", "Guessing", &Transfer)
	TransferLoss       = share("exit_entry_loss", "Accuracy lost by guessing at the entry", &Transfer)
	TransferAcross     = number("distance_exit_entry", "Edits per cell, exit to entry of one visit", &Transfer)
	TransferBetween    = number("distance_visit_visit", "Edits per cell, visit to visit at the exit", &Transfer)

	TransferVisits   = count("visits", "Visits seen from both sides", &Transfer)
	TransferSites    = count("sites", "Sites", &Transfer)
	TransferNotOptIn = count("not_opt_in", "Left out: did not opt in", &Transfer)
	TransferUnpaired = count("unpaired", "Left out: seen from one side only", &Transfer)
)

// What became of the lab's visits.
var (
	LabRecorded = count("visits_recorded", "Visits recorded", &Lab)
	LabRetried  = count("visits_retried", "Visits recorded after a retry", &Lab)
	LabFailed   = count("visits_failed", "Visits that failed and were left out", &Lab)
)
