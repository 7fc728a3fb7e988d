package main

import (
	"path"
	"slices"

	"github.com/telltale-privacy/telltale/internal/filegen"
)

// A benchCase is one command to time.
type benchCase struct {
	name string
	// input is the kind of file that the command reads, as in inputs.go, or "" for none.
	input string
	// In command, IN stands for the input, SOCKET for a relay that sends it, OUT for an empty folder,
	// VISITS for the lab's share of the size, and DEVICE for the value of -device.
	command string
	// items names the metric that counts the work done, if that is not the traces or requests of the input.
	items string
	env   string
	// needs names a program without which the case is skipped.
	needs string
	// remembers marks a command that carries state along its input, and so might slow down on a longer one.
	remembers bool
	// crowd marks a command that rightly refuses the few users of the small size.
	crowd bool
}

const (
	traces, training, hostLog = "traces.wang.tar.zst", "training.npz", "log.csv"

	train = "traces train IN --passes 2000 --out OUT/model --json"
)

// commandCases has each command that takes input, in the forms whose growth is measured.
func commandCases() []benchCase {
	return []benchCase{
		{name: "traces/inspect", input: traces, command: "traces inspect IN"},
		{name: "traces/convert-npz", input: traces, command: "traces convert IN --out OUT/traces.npz"},
		{name: "traces/embed", input: traces, command: "traces embed IN --out OUT/vectors.npy"},
		{name: "traces/train", input: training, command: train, items: "passes"},
		{name: "traces/audit", input: traces, command: "traces audit IN"},
		{name: "traces/fewshot", input: traces, command: "traces fewshot IN --shots 1,5"},
		{name: "traces/transfer", input: traces, command: "traces transfer --exit IN --entry IN"},
		{name: "traces/benchmark", input: traces, command: "traces benchmark IN --no-tuning"},
		{name: "defend/all", input: traces, command: "traces defend IN --defense front,tamaraw,regulator --no-tuning --first-fold"},
		{name: "monitor", input: "circuits.gwf", command: "monitor --exit SOCKET --monitored all --json", items: "traces", remembers: true},
		{name: "lab", command: "lab run --sites 2 --visits VISITS --json", items: "visits_recorded", needs: "tor"},

		{name: "logs/inspect", input: hostLog, command: "logs inspect IN", remembers: true},
		{name: "logs/audit", input: hostLog, command: "logs audit IN", remembers: true},
		{name: "logs/audit-paper", input: hostLog, command: "logs audit IN --linker paper", remembers: true},
		{name: "logs/audit-learning", input: hostLog, command: "logs audit IN --learning", remembers: true},
		{name: "logs/sanitize", input: hostLog, command: "logs sanitize IN --out OUT/safer.csv --max-link-rate none", remembers: true},
		{name: "logs/sanitize-search", input: hostLog, command: "logs sanitize IN --out OUT/safer.csv --max-link-rate 0.3"},
		{name: "simulate/all", input: hostLog, command: "logs simulate IN --vary all --repeats 3"},
	}
}

func cases() []benchCase {
	start := []benchCase{
		{name: "start/help", command: "--help"},
		{name: "start/demo", command: "demo --out OUT/demo"},
	}
	return slices.Concat(start, commandCases(), variantCases(), reportCases(), readerCases())
}

func variantCases() []benchCase {
	all := []benchCase{
		{name: "traces/convert-text", input: traces, command: "traces convert IN --out OUT/traces"},
		{name: "traces/convert-files", input: "traces.wang", command: "traces convert IN --out OUT/traces.npz"},
		{name: "traces/embed-direction", input: traces, command: "traces embed IN --view direction --out OUT/vectors.npy"},
		{name: "traces/train-paper", input: training, command: train + " --recipe paper --view direction", items: "passes"},
		{name: "traces/audit-nearest-mean", input: traces, command: "traces audit IN --attack nearest-mean"},
		{name: "benchmark/kfp", input: traces, command: "traces benchmark IN --attack kfp"},
		{name: "defend/front-tuned", input: traces, command: "traces defend IN --defense front --first-fold --out OUT/defended.npz"},
		{name: "logs/sanitize-default", input: hostLog, command: "logs sanitize IN --out OUT/safer.csv", crowd: true},
		{name: "logs/sanitize-tenth", input: hostLog, command: "logs sanitize IN --out OUT/safer.csv --max-link-rate 0.1", crowd: true},
	}
	for _, defense := range []string{"front", "tamaraw", "regulator", "wtf-pad", "trafficsliver"} {
		command := "traces defend IN --no-tuning --first-fold --defense " + defense
		all = append(all, benchCase{name: "defend/" + defense, input: traces, command: command})
	}
	for _, factor := range []string{"duration", "users", "offset", "training", "proxies", "keep-top", "skip-top"} {
		all = append(all, benchCase{name: "simulate/" + factor, input: hostLog, command: "logs simulate IN --vary " + factor})
	}
	return all
}

// reportCases adds each other form of report to the audits, which print to the terminal.
func reportCases() (all []benchCase) {
	for _, form := range [][2]string{{"json", ""}, {"html", " OUT/report.html"}, {"figures", " OUT/figures"}} {
		all = append(all,
			benchCase{name: "report/traces-" + form[0], input: traces, command: "traces audit IN --" + form[0] + form[1]},
			benchCase{name: "report/logs-" + form[0], input: hostLog, command: "logs audit IN --" + form[0] + form[1]})
	}
	return all
}

func readerCases() (all []benchCase) {
	for _, format := range append(filegen.TraceFormats(), "wang.zip", "wang.tar.gz", "wang.tar.zst") {
		all = append(all, benchCase{name: "read/traces-" + format, input: "traces." + format, command: inspect("traces." + format)})
	}
	for _, format := range append(filegen.LogFormats(), "csv.gz", "csv.zst", "csv.xz", "csv.bz2") {
		kind := "log." + format
		all = append(all, benchCase{name: "read/logs-" + format, input: kind, command: inspect(kind), needs: packers[path.Ext(kind)]})
	}
	const pattern = ` --line-pattern ^(?P<time>\S+)\s+\d+\s(?P<user>\S+)\s\S+\s\d+\s\S+\s(?P<host>\S+)`
	return append(all, benchCase{name: "read/logs-pattern", input: "log.squid", command: inspect("log.squid") + pattern})
}
